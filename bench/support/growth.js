import { printTable, rounded } from './figures.js';

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Times each piece of work in turn, and gives the times under the same names. */
export async function timeEach(works) {
  const times = {};
  for (const [name, work] of Object.entries(works)) times[name] = await timed(work);
  return times;
}

/** Times each command line in turn. A row is named for the command and its first flag. */
export function commands(partitur, lines) {
  const nameOf = (line) => `\`${/^\S+( --\S+)?/.exec(line)[0]}\``;

  return timeEach(
    Object.fromEntries(lines.map((line) => [nameOf(line), () => partitur(line.split(' '))])),
  );
}

/** `measure(count)` gives milliseconds by name. Each case is measured at its usual size and at ten times it. */
export async function printGrowth(cases) {
  const rows = [];

  for (const { unit, usual, measure } of cases) {
    const size = `${rounded(usual)} and ${rounded(10 * usual)} ${unit}`;
    const [small, large] = [await measure(usual), await measure(10 * usual)];

    for (const [what, ms] of Object.entries(small)) {
      const growth = `${rounded(large[what] / ms, 1)}×`;
      rows.push([size, what, rounded(ms), rounded(large[what]), growth]);
    }
  }

  printTable(['Size', 'What', 'Usual (ms)', 'Ten times (ms)', 'Growth'], rows);
}
