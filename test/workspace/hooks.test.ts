import { expect, test } from 'vitest';
import { isolatedRepo, leaseOf, startRun } from './git/support.ts';

test('without a sandbox, a task under way runs the hook scripts that I commit meanwhile', async () => {
  const repo = isolatedRepo({ '.claude/hooks/words': 'WORD=first\n' });
  const run = await startRun(repo);
  const second = repo.commit({ '.claude/hooks/words': 'WORD=second\n' });
  const lease = await run.open(leaseOf('a'), second);
  const base = repo.commit({
    '.claude/hooks/words': 'WORD=third\n',
    'tools/new.sh': '. .claude/hooks/words; echo $WORD >&2; exit 2\n',
  });
  const call = { command: 'sh tools/new.sh', timeoutMs: 60_000, base, input: {} };
  const hook = async () => (await run.tool({ lease }, 'hook', call)).text;

  expect(JSON.parse(await hook())).toMatchObject({ code: 2, stderr: 'third\n' });
  expect((await run.bash(lease, 'git status --short')).text).toBe('[No output]');

  await run.bash(lease, 'echo WORD=mine > .claude/hooks/words');
  expect(await hook()).toContain('Its scripts were changed (.claude/hooks/words)');
});
