import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Silence } from '../../src/agents/silence.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watch(mayBeBusy: boolean) {
  const silence = new Silence(1_000, () => mayBeBusy);
  const onTooLong = vi.fn();
  silence.tooLong.catch(onTooLong);
  silence.restart();

  const isOverAfter = async (ms: number) => {
    await vi.advanceTimersByTimeAsync(ms);
    return onTooLong.mock.calls.length > 0;
  };
  return { silence, isOverAfter };
}

test('a program that may be busy has 12 times as long', async () => {
  const { isOverAfter } = watch(true);

  expect(await isOverAfter(11_999)).toBe(false);
  expect(await isOverAfter(1)).toBe(true);
});

test('no time counts while a program waits for any answer', async () => {
  const { silence, isOverAfter } = watch(false);
  for (const ms of [10, 60_000]) void silence.pauseFor(new Promise((done) => setTimeout(done, ms)));

  expect(await isOverAfter(60_999)).toBe(false);
  expect(await isOverAfter(1)).toBe(true);
});
