// A process of its own, because the addon picks its kernel once.
import { readFileSync } from 'node:fs'
import { deserialize, serialize } from 'node:v8'
import { loadAddon } from '../../src/addon/load.ts'

const [file] = process.argv.slice(2)
const { layout, rows, upload, queries } = deserialize(readFileSync(file))
const addon = loadAddon(layout.preset)
const table = addon.beginTable(JSON.stringify(layout), 0, new Uint8Array(32))
addon.addRows(table, rows)
addon.finishTable(table, 1)
const lookup = { keys: addon.loadKeys(layout.preset, upload), queries, ticket: addon.openTicket() }
process.stdout.write(
  serialize({ kernel: addon.kernelName(), ...addon.answer(table, [lookup]).outcomes[0] }),
)
