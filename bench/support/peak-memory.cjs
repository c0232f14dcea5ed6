// Loaded into each contender, to record its peak resident memory in KiB.
process.on('exit', () => {
  const { writeFileSync } = require('node:fs');
  writeFileSync(process.env.PEAK_MEMORY_FILE, String(process.resourceUsage().maxRSS));
});
