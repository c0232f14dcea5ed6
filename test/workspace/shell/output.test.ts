import { describe, expect, test } from 'vitest';
import { lastState } from '../../../src/workspace/shell/screen.ts';
import { createStage, eventually, sleeper } from './stage.ts';

test.each([
  ['\r\x1b[K\x1b[32m1/2\x1b[0m\r\x1b[K2/2\nready', '2/2\nready'],
  ['10%\r100%\r', '100%'],
  ['\x1b[1ma\r\nb\r\n', 'a\r\nb\r\n'],
  ['wait |\b/\bdone', 'wait done'],
  ['a 1\nb 1\n\x1b[2A\x1b[2Ka 2\r\x1b[2Bend', 'a 2\nb 1\nend'],
  ['top\n1\n\x1b[2K\x1b[1A\x1b[2K\x1b[G2\n', 'top\n2\n'],
  ['\x1b]0;a title\x07\x1b[?25l\x1b(Btext\x1b[K\n', 'text\n'],
])('the output %j leaves %j', (output, left) => {
  expect(lastState(output)).toBe(left);
});

describe.each(['auto', 'off'])('with the sandbox %s', (sandbox) => {
  test('a progress bar shows its last state', async () => {
    const { bash } = await createStage({ sandbox });

    expect((await bash('printf "\\r%d/900" $(seq 900); echo')).text).toBe('900/900\n');
  });

  test.runIf(process.platform === 'linux')(
    'an agent hears of a process that was ended',
    async () => {
      const { bash } = await createStage({ sandbox });
      const { sleep, count } = sleeper();

      const daemon = `read -r < <(setsid sh -c 'echo; exec ${sleep}' 2>/dev/null &);`;

      // The last shows no variables, like any process that is just starting a program.
      for (const start of [`${sleep} &`, daemon, `env -i ${sleep} &`]) {
        expect(await bash(`${start} echo started; exit 3`)).toEqual({
          text: expect.stringMatching(/^started\n.*was ended.*background: true.*Exit code 3/s),
          isError: true,
        });
      }
      await eventually(() => expect(count()).toBe(0));
      expect((await bash('true & wait; echo done >&2')).text).toBe('done\n');
    },
  );
});
