// The package is held at 1.5.1, which has no types, because 1.6 crashes on Node 20.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file. False if it is held through another opening. */
  export function tryLock(descriptor: number): boolean
}
