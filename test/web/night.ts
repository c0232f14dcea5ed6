import { bash, complete, write } from '../../src/testing/index.ts';
import { adds } from '../support/script.ts';

/** A run with a little of all that a night can leave behind. */

const numbered = (word, total) =>
  Array.from({ length: total }, (_, n) => `${word} ${n + 1}\n`).join('');

const CHECK = `printf '\\033[32mTAP version 13\\033[0m\\033]0;title\\007\\n'
seq 60 | sed 's/.*/compiling unit &/'
if [ -e broken.txt ]; then printf 'not ok 1 - carries the one\\n  expected: 10\\n1..1\\n'; exit 1; fi
printf 'ok 1 - carries the one\\n1..1\\n'
`;

export const FILES = {
  'check.sh': CHECK,
  'old name.txt': numbered('kept', 20),
  'dos.txt': 'one\ntwo\n',
  'test/sum.txt': 'a\n',
};

const RESHAPE = [
  "mkdir src && mv 'old name.txt' 'src/néw name.txt'",
  "printf 'one\\r\\ntwo\\r\\n' > dos.txt",
  "seq 900 | sed 's/^/row /' > long.txt",
  'head -c 3000000 /dev/urandom | base64 > giant.txt',
].join(' && ');

export const SCRIPT = {
  members: [
    { name: 'ann', task_id: 'reshape' },
    { name: 'bob', task_id: 'notes' },
  ],
  tasks: {
    reshape: {
      may_change: ['test/**'],
      script: [[bash(RESHAPE), write('test/sum.txt', 'b\n'), complete('Reshaped.')]],
    },
    notes: { script: [[write('notes.txt', numbered('note', 150)), complete('Noted.')]] },
    carry: {
      blocked_by: ['reshape', 'notes'],
      script: [[write('broken.txt', 'x\n'), complete('All good, tests pass')]],
    },
    manual: adds('manual.txt', { blocked_by: ['carry'] }),
  },
  lead: () => 'Two parts are in. The carry is not.',
};

export const CONFIG = {
  team: 2,
  check: 'sh check.sh',
  sandbox: 'off',
  allow: ['Bash'],
  taskTries: 1,
  budget: 12,
  maxTokens: 900_000,
  timeout: '2h',
};
