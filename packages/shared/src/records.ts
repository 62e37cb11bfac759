// Apart from the index, so that lookups alone load none of it.
export * from './kinds/records/cells.ts'
export * from './kinds/records/dictionary.ts'
export * from './kinds/records/stems.ts'
export * from './kinds/records/words.ts'
