// The entry of records.js.
export { excerpt } from './excerpt.ts'
export { find } from './find.ts'
export { search } from './search.ts'
