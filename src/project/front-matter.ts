import { messageOf, UsageError } from '../../machines/shared/errors.ts';

const FENCED = /^(\s*)---[ \t]*\n([\s\S]*?)^-{3,}[ \t]*$/m;
const FIELDS =
  'name|model|colou?r|[\\w-]*tools|permissionMode|maxTurns|skills|mcpServers|hooks|memory|background|effort|isolation|initialPrompt';

/** An unquoted description with its indented lines, which is as far as YAML would take it. */
const DESCRIPTION = /^description:[ \t]*([^\s"'|>].*(?:\n+[ \t].*)*)/im;
/** A description with all that follows it up to a known field, as generated role files have it. */
const LOOSE_DESCRIPTION = new RegExp(`^description:(.*(?:\\n(?!(?:${FIELDS}) *:).*)*)`, 'im');
/** Globs are often left unquoted, though YAML gives `*` and `{` a meaning. */
const PATHS = /^(paths|globs):.*(\n[ \t]*-.*)*/gim;

/**
 * Splits a Markdown file into its fields, with their names in lower case, and its body. Undefined when
 * it has no front matter. Descriptions are prose: a colon or `#` in one is not YAML.
 */
export async function splitFrontMatter(
  path: string,
  text: string,
): Promise<{ fields: Record<string, unknown>; body: string } | undefined> {
  if (!text.trimStart().startsWith('---')) return undefined;

  const match = FENCED.exec(text);
  if (match?.index !== 0)
    throw new UsageError(`${path}: end the front matter with a --- line.`, {
      code: 'INVALID_PROJECT',
    });

  const [whole, blankLines = '', written = ''] = match;
  const { parseDocument } = await import('yaml');
  const parseWith = (description: RegExp) =>
    // The padding keeps the line numbers in messages true to the file.
    parseDocument(`${blankLines}\n${quoted(written, description)}`, { schema: 'failsafe' });

  const strict = parseWith(DESCRIPTION);
  const [fault] = strict.errors;
  const document = fault ? parseWith(LOOSE_DESCRIPTION) : strict;

  try {
    if (document.errors.length > 0) throw fault;
    return { fields: lowerCased(document.toJS()), body: text.slice(whole.length).trim() };
  } catch (error) {
    throw new UsageError(
      `${path}: the front matter is not valid YAML: ${messageOf(error).trim()}`,
      { code: 'INVALID_PROJECT' },
    );
  }
}

function quoted(yaml: string, description: RegExp): string {
  return yaml
    .replace(/^(tools:[ \t]*)\*[ \t]*$/im, '$1"*"')
    .replace(PATHS, (globs) =>
      globs.replace(/(?<=(?::|^[ \t]*-)[ \t]+)[*{].*\S/gm, (glob) => JSON.stringify(glob)),
    )
    .replace(description, (_, prose: string) => {
      const lines = prose.split('\n');
      const joined = lines.map((line) => line.trim()).join(' ');
      return `description: ${JSON.stringify(joined)}${'\n'.repeat(lines.length - 1)}`;
    });
}

function lowerCased(fields: unknown): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields ?? {}).map(([name, value]) => [
      name.toLowerCase().replace(/[-_]/g, ''),
      value,
    ]),
  );
}
