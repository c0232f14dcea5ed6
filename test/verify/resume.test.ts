import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { FORMAT_VERSION } from '../../src/store/migrations/index.ts';
import { choices, generatePaths, replayPath, withChart } from '../../src/testing/index.ts';
import { resumeToEnd } from './resume.ts';

const { ann, annAtWork, complete, read, write } = choices;

async function storedRun(settings = {}) {
  const mine = { settings, given: [annAtWork], threads: [[ann.calls(read, write, complete)]] };
  const [path] = await generatePaths({ scenarios: { mine } });
  const text = JSON.stringify(
    (await replayPath(path)).map((record) => ({ version: FORMAT_VERSION, ...record })),
  );

  // Real commits have names that say nothing of what is in them.
  return JSON.parse(text.replaceAll('"base+a"', '"candidate"'));
}

test.for(['automatic', 'manual'])(
  'a stored run with the %s ending goes on from every record to its end',
  async (ending) => {
    const records = await storedRun({ ending, check: 'test' });

    for (let count = 1; count <= records.length; count++) {
      const { breach, state } = await resumeToEnd(records.slice(0, count));

      expect(breach).toBeUndefined();
      expect(state.world.actor('run').context.outcome).toBe('done');
    }
  },
);

test('a resumed run gets the singletons of its new protocol, and is held to its invariants', async () => {
  const protocol = withChart('audit', { machine: createMachine({ id: 'audit' }), singleton: true });
  const unaudited = { name: 'unaudited', state: ({ world }) => world.actor('audit') && 'It is.' };

  const { breach } = await resumeToEnd(await storedRun(), { protocol, invariants: [unaudited] });

  expect(breach).toEqual({ invariant: 'unaudited', message: 'It is.' });
});
