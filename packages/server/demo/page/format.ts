const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`
  return bytes < 1e6
    ? `${threeDigits.format(bytes / 1e3)} KB`
    : `${threeDigits.format(bytes / 1e6)} MB`
}

export function formatTime(milliseconds: number): string {
  return milliseconds < 1000
    ? `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`
    : `${threeDigits.format(milliseconds / 1000)} s`
}
