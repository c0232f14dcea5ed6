import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { median, printTable, range, rounded } from '../support/figures.js';

const ROUNDS = 5;
const CONTENDERS = ['partitur', 'restate', 'langgraph', 'sdk'];
const MEASURE = join(import.meta.dirname, '../support/measure.js');

/** Restate's server calls out even with its telemetry off. All get the same network. */
const LOOPBACK_ONLY = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];

function measure(contender, { agents, steps }) {
  const command = [process.execPath, MEASURE, contender, agents, steps];
  return JSON.parse(execFileSync('bwrap', [...LOOPBACK_ONLY, ...command], { stdio: 'pipe' }));
}

/** Contenders take turns, so that a busy moment on the machine hits them all. */
function compare(load) {
  const rounds = range(ROUNDS).map(() => CONTENDERS.map((name) => measure(name, load)));
  return CONTENDERS.map((_, position) => rounds.map((round) => round[position]));
}

function row(label, results, figure, digits = 0) {
  const [ours, restate, langgraph, bare] = results.map((runs) =>
    median(runs.map((run) => run[figure])),
  );
  const lead =
    figure === 'rate' ? ours / Math.max(restate, langgraph) : Math.min(restate, langgraph) / ours;

  return [
    label,
    ...[ours, restate, langgraph].map((value) => rounded(value, digits)),
    `${rounded(lead, 1)}×`,
    rounded(bare, digits),
  ];
}

export default async function peers() {
  if (Number.parseInt(process.versions.node, 10) < 22) {
    console.log("\nThe peers were left out: Restate's SDK needs Node 22 or later.");
    process.exitCode = 1;
    return;
  }

  const wide = compare({ agents: 64, steps: 50 });
  const long = compare({ agents: 1, steps: 500 });

  printTable(
    ['Measure', 'Partitur', 'Restate', 'LangGraph.js', 'Lead over the better', 'Bare SDK'],
    [
      row('Durable steps a second, 64 agents × 50 steps', wide, 'rate'),
      row('Durable steps a second, 1 agent × 500 steps', long, 'rate'),
      row('Peak memory, 64 × 50 (MiB)', wide, 'peakMiB'),
      row('Launch to first request (ms)', long, 'launchMs'),
      row('State on disk after 500 steps (MB)', long, 'diskMB', 1),
    ],
  );
}
