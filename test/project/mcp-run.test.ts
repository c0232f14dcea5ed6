import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, complete, write } from '../../src/testing/index.ts';
import { callsOf, requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

test('many tools are looked up on demand and judged by their own names, beside servers that are skipped', async () => {
  const many = {
    command: process.execPath,
    args: [join(import.meta.dirname, 'mcp-many.mjs'), '400'],
  };
  const broken = { command: 'false' };
  const use = (tool, input) => call('call_mcp_tool', { tool, arguments: input });
  const script = [
    [
      call('find_mcp_tools', { query: 'invoice' }),
      use('mcp__s__tool7', '{"count": "2"}'),
      use('mcp__s__tool80', {}),
      use('bash', { command: 'true' }),
    ],
    [write('a', ''), complete()],
  ];
  const team = await stage(
    { members: ['ann'], tasks: { a: { script } } },
    {
      '.mcp.json': JSON.stringify({ mcpServers: { s: many, broken, denied: broken, off: broken } }),
      '.claude/settings.json': JSON.stringify({
        permissions: { allow: ['mcp__s'], deny: ['mcp__s__tool8*', 'mcp__denied'] },
        disabledMcpjsonServers: ['off'],
      }),
    },
  );
  const warnings = [];

  const { outcome } = await team.run(
    { team: 1 },
    { trust: true, onWarning: (one) => warnings.push(one) },
  );

  const { tools } = requestsOf(team, 'ann')[0].body;
  expect(tools.slice(-2).map(({ name }) => name)).toEqual(['find_mcp_tools', 'call_mcp_tool']);
  expect(JSON.stringify(tools.filter(({ name }) => name.includes('mcp'))).length).toBeLessThan(
    2_000,
  );
  expect(
    callsOf(team, 'ann')
      .slice(0, 4)
      .map(({ text }) => text),
  ).toEqual([
    expect.stringMatching(/mcp__s__tool7.*"integer".*Count first/),
    'tool7 {"count":2}',
    expect.stringContaining('mcp__s__tool8* forbids'),
    expect.stringContaining('Not run'),
  ]);
  expect(outcome).toBe('done');
  expect(warnings.join().match(/"\w+" (cannot start|is not started)/g)).toEqual([
    '"denied" is not started',
    '"off" is not started',
    '"broken" cannot start',
  ]);
});
