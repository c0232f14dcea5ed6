import { expect, test } from 'vitest';
import { roleAllows } from '../../machines/shared/roles.ts';
import { memberSchema } from '../../src/tools/schemas.ts';
import { load } from './support.ts';

const PATH = '.claude/agents/a.md';
const named = (name) => `---\nname: ${name}\ndescription: d\n---`;

async function roleWith(fields) {
  const { roles } = await load({ [PATH]: `---\nname: a\n${fields}\n---\nPrompt` });
  return roles[0];
}

test('a role loads with a BOM, CRLF and blank lines', async () => {
  const text =
    '\uFEFF\n---\nname: auditor\n\ndescription: Audits\ntools: Read\n----- \n\nA\n---\nB\n';

  const { roles } = await load({ [PATH]: text.replaceAll('\n', '\r\n') });

  expect(roles).toEqual([
    { name: 'auditor', description: 'Audits', prompt: 'A\n---\nB', tools: ['read_file'] },
  ]);
});

test.each([
  ['Use when: tests fail, as in #12', 'Use when: tests fail, as in #12'],
  ['Examples:\n  user: "hi"', 'Examples: user: "hi"'],
  ['For bugs.\n<example>\nuser: a: b\n</example>', 'For bugs. <example> user: a: b </example>'],
  ['"Quoted: yes"', 'Quoted: yes'],
  ['"Quoted" at first: only', '"Quoted" at first: only'],
  ['|\n  Two\n  lines', 'Two\nlines'],
])('the description %j loads, and so do the fields after it', async (written, description) => {
  const role = await roleWith(`description: ${written}\nTools: Grep`);

  expect(role).toMatchObject({ description, tools: ['grep'] });
});

test.each([
  ['', null],
  ['tools: *', null],
  ['tools: []', []],
  ['tools: WebFetch, Task', []],
  ['tools: Bash, Edit, MultiEdit, write', ['bash', 'bash_output', 'edit_file', 'write_file']],
  ['tools:\n  - Glob\n  - git_read\n  - mcp__db', ['glob', 'git_read', 'mcp__db__*']],
  ['tools: Read, Bash(git log, git diff)', ['read_file']],
  ['tools: Read Write mcp__db__drop\ndisallowedTools: Write, mcp__db', ['read_file']],
  ['disallowedTools: Write, Edit, Bash', ['read_file', 'glob', 'grep', 'git_read', 'mcp__*']],
])('%j gives the tools %j', async (fields, tools) => {
  expect((await roleWith(`description: d\n${fields}`)).tools).toEqual(tools);
});

test('a disallowed MCP tool is withheld from a server that is allowed', async () => {
  const role = await roleWith('description: d\ntools: mcp__db\ndisallowedTools: mcp__db__drop');
  const tools = ['mcp__db__query', 'mcp__db__drop', 'mcp__db2__query', 'bash'];

  expect(tools.filter((tool) => roleAllows(role, tool))).toEqual(['mcp__db__query']);
});

test.each([
  ['Sonnet', 'claude-sonnet-5-6'],
  ['fable', 'claude-fable-5-2'],
  ['opus[1m]', 'claude-opus-5-6'],
  ['inherit', undefined],
  ['Local-7B', 'Local-7B'],
])('the model %s means %s', async (written, model) => {
  expect((await roleWith(`description: d\nmodel: ${written}`)).model).toBe(model);
});

test.each([
  ['---\nname: a\n---\n', `${PATH}: description: is missing`],
  ['---\nname: a\ndescription: d\ntools: {a: b}\n---\n', `${PATH}: tools: must be a list`],
  ['---\ndescription: d\nname: a\nname: b\n---\n', /a\.md: .* not valid YAML: .* line 4/],
  ['---\nname: a\n', `${PATH}: end the front matter`],
])('a wrong role is left out with file, field and cause (%#)', async (text, message) => {
  const { roles, warnings } = await load({ [PATH]: text, '.claude/agents/b.md': named('b') });

  expect(roles).toMatchObject([{ name: 'b' }]);
  expect(warnings.join()).toMatch(message);
});

test('roles load from folders, and of two with one name the nearer one counts', async () => {
  const { roles, warnings } = await load({
    '.claude/agents/a/b/deep.md': named('deep'),
    '.claude/agents/a/x.md': named('X'),
    '.claude/agents/x.md': named('x'),
    '.claude/agents/.git/y.md': named('y'),
    '.claude/agents/LICENSE': '',
  });

  expect(roles.map(({ name }) => name)).toEqual(['x', 'deep']);
  expect(warnings).toEqual([expect.stringMatching(/a\/x\.md: .* has the same name/)]);
});

test('a folder of roles that holds itself is read to an end', async () => {
  const links = { '.claude/agents/b': '.', '.claude/agents/c': '.' };

  expect((await load({ [PATH]: named('a') }, links)).roles).toHaveLength(1);
});

test.each(['C++ & C# Expert', 'Prüfer'.normalize('NFD'), '代码审查', '"a\\tb"', '👩‍💻 dev'])(
  'the Lead can choose the role %s by the name that it is shown',
  async (written) => {
    const [{ name }] = (await load({ [PATH]: named(written) })).roles;

    expect(memberSchema.parse({ name: 'ann', role: name }).role).toBe(name.toLowerCase());
  },
);

test('a file without front matter is no role, which is reported unless it is a README', async () => {
  const { roles, warnings } = await load({ [PATH]: 'Notes', '.claude/agents/README.md': 'Hi' });

  expect(roles).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining(PATH)]);
});
