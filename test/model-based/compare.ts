import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import type { Path, ReplayedStep } from '../../src/testing/index.ts';
import { listSteps } from '../../src/testing/paths/path.ts';
import { observe } from './observe.ts';
import { Oracle } from './oracle/oracle.ts';

/** An `onStep` that plays each choice of a path on the oracle, and compares the host with it. */
export function compareWithOracle({ steps }: Path): (step: ReplayedStep) => void {
  const commands: [id: string, isError: boolean][] = [];
  let oracle: Oracle;

  return (step) => {
    const { choice, position, answers } = step;
    if (choice.type === 'start') {
      oracle = new Oracle(choice.settings, choice.base.endsWith('!'), choice.files !== undefined);
      return;
    }

    const id = `step ${position}`;
    const own = answers.filter(({ call }) => call === 'outside');
    commands.push(...own.map(({ isError }, n): [string, boolean] => [`${id}.${n}`, isError]));

    // A program's request for permission is in no transcript.
    const permissions = answers.filter(({ call }) => /^(bash|write_file)@/.test(call));
    commands.push(...permissions.map(({ call, isError }): [string, boolean] => [call, isError]));

    const observed = observe(step, commands);
    oracle.play(choice, id, observed);
    const expected = oracle.expectation();
    if (isDeepStrictEqual(observed, expected)) return;

    const story = listSteps(steps.slice(0, position + 1));
    expect(observed, `The host and the oracle disagree after:\n${story}`).toEqual(expected);
  };
}
