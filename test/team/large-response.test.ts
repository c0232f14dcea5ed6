import { expect, test } from 'vitest';
import { complete, read, write } from '../../src/testing/index.ts';
import { callsOf, commitsOf, filesOn } from '../support/script.ts';
import { stage } from '../support/team.ts';

async function respondWith(count) {
  const numbers = Array.from({ length: count }, (_, number) => number);
  const calls = [
    ...numbers.map((number) => write(`d/${number}`, `${number}`)),
    ...numbers.map((number) => read(`d/${number}`)),
  ];
  const team = await stage({ members: ['ann'], tasks: { a: { script: [calls, complete()] } } });
  const { branch } = await team.run({ team: 1 });

  expect(filesOn(team, branch)).toHaveLength(count + 1);
  expect(
    callsOf(team, 'ann')
      .slice(count)
      .map(({ text }) => text),
  ).toEqual(numbers.map((number) => `1\t${number}`));

  const turns = (await commitsOf(await team.open())).flatMap(
    ({ actors }) => actors?.['turn:ann'] ?? [],
  );
  return Math.max(...turns.map((turn) => JSON.stringify(turn).length));
}

test("a turn's snapshot does not grow with the calls of a response, which all run in order", async () => {
  expect(await respondWith(100)).toBeLessThan(1.1 * (await respondWith(20)));
});
