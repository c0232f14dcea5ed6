// npm run bench [-- SUITE…]
import { cpus } from 'node:os';

const SUITES = [
  'peers',
  'cost',
  'calls',
  'journal',
  'checks',
  'conflicts',
  'worktrees',
  'schedules',
  'search',
  'width',
  'features',
];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : SUITES;

const unknown = wanted.find((name) => !SUITES.includes(name));
if (unknown) {
  console.error(`There is no suite ${unknown}. Name any of: ${SUITES.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0].model})`);
for (const name of wanted) await (await import(`./suites/${name}.js`)).default();
