// Loaded into each contender, to record its peak resident memory in KiB. A server of its own adds a line.
process.on('exit', () => {
  const { appendFileSync } = require('node:fs');
  appendFileSync(process.env.PEAK_MEMORY_FILE, String(process.resourceUsage().maxRSS));
});
