import { expect, vi } from 'vitest';
import type { Protocol } from '../../src/kernel/step.ts';
import type { World } from '../../src/kernel/world.ts';
import type { Path } from './explore.ts';
import { describeMove } from './moves.ts';
import { Oracle } from './oracle/oracle.ts';
import { Stage } from './stage.ts';

/** Plays a path on the host and on the oracle, and compares the two after every move. */
export async function replay(protocol: Protocol, { settings, moves }: Path): Promise<World> {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });

  try {
    const stage = new Stage(protocol);
    const oracle = new Oracle(settings);
    const story = ['The host and the oracle disagree after:'];
    await stage.begin(settings);

    for (const [position, move] of moves.entries()) {
      const id = `move ${position + 1}`;
      story.push(`  ${id}: ${describeMove(move)}`);

      await stage.play(move, id);
      const observed = stage.observe();
      oracle.play(move, id, observed);

      expect(observed, story.join('\n')).toEqual(oracle.expectation());
    }

    return stage.world;
  } finally {
    vi.useRealTimers();
  }
}
