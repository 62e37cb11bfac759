import type { StateChanges, TableReader } from '../disk/types.ts'
import { bufferOf } from '../rows/chunk.ts'
import { type AccessState, accessStateFor } from './state.ts'

const ACCESS_RECORD = 'access'

export function storedAccessState(table: TableReader): AccessState {
  const record = table.getState(ACCESS_RECORD)
  return record ? JSON.parse(bufferOf(record).toString()) : accessStateFor(table.info.access)
}

/** What a batch must hold to save a table's access state. */
export function accessRecord(state: AccessState): StateChanges {
  return [[ACCESS_RECORD, Buffer.from(JSON.stringify(state))]]
}
