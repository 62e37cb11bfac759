import { bytesToHex } from '@noble/hashes/utils.js'
import ipaddr from 'ipaddr.js'

/** With no leading zeros, which some programs read as octal. */
const BYTE = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)'
const DOTTED = new RegExp(`(?<=^|:)${BYTE}\\.${BYTE}\\.${BYTE}\\.${BYTE}$`)
const MAPPED = '00000000000000000000ffff'

/**
 * The version and then the address in hexadecimal, so that all of IPv4 sorts before IPv6. Undefined
 * if the text is no address. `::ffff:1.2.3.4` is how a socket of both versions spells `1.2.3.4`.
 */
export function readAddress(text: string): string | undefined {
  const dotted = DOTTED.exec(text)
  const last = dotted ? bytesToHex(new Uint8Array(dotted.slice(1).map(Number))) : ''
  if (dotted?.index === 0) return `4${last}`
  const groups = dotted
    ? `${text.slice(0, dotted.index)}${last.slice(0, 4)}:${last.slice(4)}`
    : text
  if (/[.%]/.test(groups) || !ipaddr.IPv6.isValid(groups)) return
  const digits = bytesToHex(new Uint8Array(ipaddr.IPv6.parse(groups).toByteArray()))
  return digits.startsWith(MAPPED) ? `4${digits.slice(MAPPED.length)}` : `6${digits}`
}
