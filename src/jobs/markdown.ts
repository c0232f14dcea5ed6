/** Reports end up in pull requests and job summaries, where a model's words must stay words. */

const CODE_SPAN_OR_MARK = /`[^`|]+`|[\\`*[\]<>|&#~]|\b_|_\b|@(?=\w)/g;

/** One line of text. Only its code spans keep their meaning, and it mentions nobody. */
export function inline(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(CODE_SPAN_OR_MARK, (found) => {
      if (found === '@') return '@\u200B';
      return found.length > 1 ? found : `\\${found}`;
    });
}

export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** The first row is the heading. */
export function grid([heading = [], ...rows]: string[][]): string {
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  const body = rows.map((cells) => line(cells.map(inline)));
  return [line(heading), line(heading.map(() => '---')), ...body].join('\n');
}

/** Nothing, if there are no items. */
export function listSection(heading: string, items: string[]): string[] {
  return items.length > 0
    ? [`## ${heading}`, items.map((item) => `- ${inline(item)}`).join('\n')]
    : [];
}

export function dollars(usd: number | null): string {
  return usd === null ? 'unknown' : `$${usd.toFixed(2)}`;
}
