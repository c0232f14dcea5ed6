import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { planOf } from '../../src/cli/acp/updates.ts';
import { Editor } from '../../src/cli/interactive/editor.ts';
import { panelRows } from '../../src/cli/interactive/panel.ts';
import { Card } from '../../src/cli/interactive/prompt.ts';

function edited(text, ...keys) {
  const editor = new Editor();
  editor.insert(text);
  for (const key of keys) {
    if (key.length === 1) editor.insert(key);
    else editor.press(key);
  }
  return editor;
}

test.each([
  ['one two', ['alt-b', 'X'], 'one Xtwo'],
  ['one two  ', ['ctrl-w', 'home', 'ctrl-y'], 'two  one '],
  ['one two', ['home', 'alt-f', 'ctrl-k'], 'one'],
  ['one\ntwo', ['ctrl-u'], 'one\n'],
  ['a👩‍👩‍👧b', ['left', 'backspace'], 'ab'],
  ['ab', ['home', 'backspace', 'delete'], 'b'],
  ['long line\nab', ['up', 'X', 'end', 'down', 'Y'], 'loXng line\nabY'],
])('the editor turns %j, after %j, into %j', (text, keys, expected) => {
  expect(edited(text, ...keys).text).toBe(expected);
});

test('a walk through the history comes back to the draft', () => {
  const editor = edited('sent');
  editor.take();
  editor.insert('draft');

  editor.press('up');
  expect(editor.text).toBe('sent');
  editor.press('down');
  expect(editor.text).toBe('draft');
});

test('the cursor stays in view, in columns and not in characters', () => {
  const { rows, cursor } = edited(`${'line\n'.repeat(50_000)}日本`).view(78, 3);

  expect(rows).toEqual(['line', 'line', '日本']);
  expect(cursor).toEqual({ x: 4, y: 2 });
});

test('no choice can be reached before every character of a prompt has been on the screen', () => {
  const piece = fc.constantFrom('word', ' ', '\n', '日本語', 'x'.repeat(90), ';rm', '👩');
  const ink = (text) => text.replace(/\s/g, '');

  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 120, size: 'max' }),
      fc.integer({ min: 5, max: 20 }),
      (pieces, height) => {
        const body = pieces.join('');
        const card = new Card({ id: 'a', title: 'Asks', body, choices: [{ label: 'Yes' }] });
        const seen = [];

        while (!card.choice) {
          const rows = card.rows(80, height, 0);
          expect(rows.length).toBeLessThanOrEqual(height);
          expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(80);

          const first = Number(/lines (\d+)/.exec(rows.at(-2))?.[1] ?? 1) - 1;
          for (const [line, row] of rows.slice(1, -2).entries()) seen[first + line] = row.slice(2);
          card.down();
          card.down();
        }
        expect(ink(seen.join(''))).toBe(ink(body));
      },
    ),
    { seed: 5, numRuns: 30 },
  );
});

test('with 32 members and 1,000 tasks, the panel fits and keeps what needs the user', () => {
  const members = Array.from({ length: 32 }, (_, n) => ({
    name: n === 0 ? 'lead' : `a-teammate-with-a-long-name-${n}`,
    state: 'WORK',
    task: `task-${n}`,
    activity: n === 31 ? 'waiting for approval' : `bash ${'長い'.repeat(80)}\u001B[2J`,
    cost_usd: 123.45,
  }));
  const tasks = Array.from({ length: 1_000 }, (_, n) => ({
    id: `task-${n}`,
    state: n === 999 ? 'failed' : ['completed', 'pending'][n % 2],
  }));
  const status = { members, tasks, cost_usd: 1, budget_usd: 20, check_result: 'red', branch: 'b' };

  for (const height of [6, 12]) {
    const rows = panelRows(status, 80, height, 0);

    expect(rows).toHaveLength(height);
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBe(80);
    expect(rows.join('\n')).not.toContain('\u001B');
    expect(rows.join('\n')).toMatch(
      /check FAILED.*\n. lead .*\$123\.45\n\? .*task-31[\s\S]*\+ \d+ working.*\n.* 500\/1000 done · 1 failed.*\n✗ task-999/,
    );
  }
});

test('a task that needed no change counts as done, in the panel and in an editor', () => {
  const tasks = [{ id: 'a', subject: 'Port a', state: 'unchanged' }];
  const status = {
    members: [],
    tasks,
    cost_usd: 1,
    budget_usd: 20,
    check_result: 'green',
    branch: 'b',
  };

  expect(panelRows(status, 80, 12, 0).join('\n')).toMatch(/1\/1 done\n✓ a/);
  expect(planOf(status)).toMatchObject([{ content: 'Port a (unchanged)', status: 'completed' }]);
});
