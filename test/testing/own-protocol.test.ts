import { describe, expect, test } from 'vitest';
import {
  choices,
  generatePaths,
  replayPath,
  samplesOf,
  scriptedScenarios,
  untakenTransitions,
} from '../../src/testing/index.ts';
import { unreachedStates } from '../support/reach.ts';
import { reviewed as protocol } from './reviewed-protocol.ts';

const reports = [];
const t = performance.now();
const paths = await generatePaths({ protocol, onScenario: (report) => reports.push(report) });
console.log(
  performance.now() - t,
  paths.length,
  JSON.stringify(
    reports
      .filter((r) => r.states > 300 || r.unplayed.length)
      .map((r) => [r.name, r.states, r.unplayed]),
  ),
);

test('all', () => {
  expect(untakenTransitions(protocol, paths)).toEqual([]);
});
test('replay', async () => {
  const seen = new Map();
  for (const path of paths)
    await replayPath(path, { protocol }).catch((e) =>
      seen.set(e.message.split('\n')[0], e.message),
    );
  console.log([...seen.values()].join('\n\n'));
});
