import { describe, expect, test } from 'vitest';
import { UsageError } from '../../machines/shared/errors.ts';
import { judge } from '../../src/policy/judge.ts';
import { parseRule } from '../../src/policy/rule.ts';
import { suggestRule } from '../../src/policy/suggest.ts';

const policy = (given) => ({ allow: [], deny: [], containment: 'off', ...given });
const bash = (command, access?) => ({ tool: 'bash', command, access });
const verdict = async (operation, given) => (await judge(operation, policy(given))).verdict;

describe('an allow pattern', () => {
  const allow = ['Bash(echo *)', 'bash(npm test:*)', 'BASH(git status)', 'Bash(cd *)'];

  test.each([
    'echo',
    'echo "a; b" \'$(c)\'',
    'npm   test -- --run',
    'npm test && git status | echo done',
    'echo $(git status) $HOME',
    'npm test > out/log.txt 2>&1',
    'cd web && npm test 2>/dev/null',
    "echo <<'END'\n$(touch x)\nEND",
  ])('covers %j', async (command) => {
    expect(await verdict(bash(command), { allow })).toBe('allow');
  });

  test.each([
    'npm testing',
    'git status --short',
    '"npm test"',
    './echo a',
    'echo a && touch x',
    'echo a\ntouch x',
    'echo a & touch x',
    'echo $(touch x)',
    'echo "`touch x`"',
    'echo <(touch x)',
    'echo {a,$(touch x)}',
    'echo <<END\n$(touch x)\nEND',
    'echo <<< $(touch x)',
    'PATH=. npm test',
    'PATH=.; npm test',
    'for PATH in .; do npm test; done',
    'echo() { npm test; }',
    'echo $((_))',
    'echo $[_]',
    'echo "$[_]"',
    `echo \${_@P}`,
    'echo a {PATH}>x',
    'echo a > /tmp/x',
    'echo a >> ../x',
    'echo a > "."./x',
    'echo a > ~/x',
    'echo a > $HOME/x',
    'echo a >& /tmp/x',
    'echo a > .GIT',
    'echo a < /etc/hosts',
    '{ echo a; } > /tmp/x',
    'echo a; > /tmp/x',
    '> x',
    'cd .. && echo a > x',
    'echo "unclosed',
    'echo $(echo "unclosed)',
  ])('does not cover %j', async (command) => {
    expect(await verdict(bash(command), { allow })).toBe('ask');
  });

  test('may hold quotes, variables to set and a wildcard in the middle', async () => {
    const rules = { allow: ['Bash(CI=1 make "a b" * clean)'] };

    expect(await verdict(bash("CI='1' make a\\ b x y clean"), rules)).toBe('allow');
    expect(await verdict(bash('CI=1 make a b x clean'), rules)).toBe('ask');
  });
});

describe('a deny pattern', () => {
  const rules = {
    allow: ['Bash'],
    deny: ['Bash(curl *)', 'Bash(git push *)'],
    containment: 'sandboxed',
  };

  test.each([
    'curl x',
    'true || (c"ur"l x)',
    'echo $(curl x)',
    `echo \${a:-$(curl x)}`,
    'f() { curl x; }',
    '/usr/bin/curl x',
    'A=1 curl x',
    'env -i A=1 curl x',
    'env -S "curl x"',
    'sudo -u me timeout 5s curl x',
    'echo x | xargs -n 1 -I {} curl {}',
    'find . -exec curl {} \\;',
    `bash -lc "sh -c 'curl x'"`,
    'sh <<END\ncurl x\nEND',
    'eval curl x',
    "trap 'curl x' EXIT",
    'git -C . -c a=b --no-pager push',
  ])('wins over allow rules and the sandbox in %j', async (command) => {
    expect(await judge(bash(command), policy(rules))).toEqual({
      verdict: 'deny',
      reason: expect.stringMatching(/rule Bash\((curl|git push) \*\) forbids/),
    });
  });

  test.each(['echo curl x', 'xargs grep curl', 'command -v curl', 'git log --grep push'])(
    'leaves %j alone',
    async (command) => {
      expect(await verdict(bash(command), rules)).toBe('allow');
    },
  );

  test.each([
    ['does not parse', 'echo "a'],
    ['is wrapped without end', `${'env -i '.repeat(2000)}true`],
    ['is nested without end', `${'$('.repeat(5000)}true${')'.repeat(5000)}`],
  ])('refuses a command that %s', async (_, command) => {
    expect(await verdict(bash(command), rules)).toBe('deny');
  });
});

describe('containment and access', () => {
  test.each([
    ['sandboxed', undefined, [], 'allow'],
    ['off', undefined, [], 'ask'],
    ['unavailable', undefined, [], 'noSandbox'],
    ['unavailable', undefined, ['Bash'], 'allow'],
    ['off', undefined, ['Network', 'Host'], 'ask'],
    ['sandboxed', 'network', ['Bash', 'Host'], 'ask'],
    ['sandboxed', 'network', ['Network'], 'allow'],
    ['sandboxed', 'network', ['network(npm ci)'], 'allow'],
    ['sandboxed', 'network', ['Network(pip *)'], 'ask'],
    ['sandboxed', 'host', ['Bash', 'Network'], 'ask'],
    ['sandboxed', 'host', ['Host(npm *)'], 'allow'],
    ['off', 'host', ['Bash(npm *)'], 'allow'],
    ['unavailable', 'network', [], 'ask'],
  ])('%s, access %s, allow %j: %s', async (containment, access, allow, expected) => {
    expect(await verdict(bash('npm ci', access), { containment, allow })).toBe(expected);
  });

  test('denying the network also denies the host, but not plain commands', async () => {
    const rules = { containment: 'sandboxed', allow: ['Host'], deny: ['Network'] };

    expect(await verdict(bash('ls', 'host'), rules)).toBe('deny');
    expect(await verdict(bash('ls'), rules)).toBe('allow');
  });
});

describe('whatever the rules allow', () => {
  test.each(['git stash', 'git -C . stash pop', 'ls && git stash -u', 'sh -c "git stash drop"'])(
    '%j is refused with an alternative',
    async (command) => {
      const rules = policy({ allow: ['Bash'], containment: 'sandboxed' });

      expect((await judge(bash(command), rules)).reason).toContain('git apply -R');
    },
  );

  test('the stash can be read', async () => {
    expect(await verdict(bash('git stash list'), { allow: ['Bash'] })).toBe('allow');
  });

  test.each(['pkill node', 'killall node', 'kill $(pgrep node)'])(
    '%j is refused outside the sandbox only',
    async (command) => {
      const sandboxed = { allow: ['Host'], containment: 'sandboxed' };

      expect(await verdict(bash(command), { allow: ['Bash'] })).toBe('deny');
      expect(await verdict(bash(command, 'host'), sandboxed)).toBe('deny');
      expect(await verdict(bash(command), sandboxed)).toBe('allow');
    },
  );
});

test.each([
  [{ allow: ['Bash'], containment: 'sandboxed' }, 'ask'],
  [{ allow: ['MCP__Docs'] }, 'allow'],
  [{ allow: ['mcp__docs__*'] }, 'allow'],
  [{ allow: ['mcp__docs__search'] }, 'allow'],
  [{ allow: ['mcp__doc', 'mcp__docs__sea'] }, 'ask'],
  [{ allow: ['mcp__docs'], deny: ['mcp__docs__search'] }, 'deny'],
])('an MCP tool under %j: %s', async (rules, expected) => {
  expect(await verdict({ tool: 'mcp__docs__search' }, rules)).toBe(expected);
});

test.each(['', 'npm test', 'Bash(', 'Bash()', 'Bash(a && b)', 'Bash("a)', 'Edit(!src)', 'mcp__'])(
  '%j is refused as a rule',
  (text) => {
    expect(() => parseRule(text)).toThrow(UsageError);
  },
);

test.each([
  [bash('npm test -- --run 2>&1'), 'Bash(npm test *)'],
  [bash('npm run build'), 'Bash(npm run build *)'],
  [bash('npm install zod', 'network'), 'Network(npm install *)'],
  [bash('rm -rf "old files"'), "Bash(rm -rf 'old files')"],
  [bash('rm *'), undefined],
  [bash('npm test && rm x'), undefined],
  [bash('npm test > /tmp/x'), undefined],
  [{ tool: 'mcp__docs__search' }, 'mcp__docs__search'],
])('the rule suggested for %j is %s', async (operation, rule) => {
  expect(await suggestRule(operation)).toBe(rule);
});
