// Loaded into a command with --import. Prints its CPU time and its largest heap when it exits.
let heapBytes = 0
const sample = () => {
  heapBytes = Math.max(heapBytes, process.memoryUsage().heapTotal)
}
setInterval(sample, 100).unref()
process.on('exit', () => {
  sample()
  const { user, system } = process.cpuUsage()
  console.error(`usage ${JSON.stringify({ heapBytes, cpuSeconds: (user + system) / 1e6 })}`)
})
