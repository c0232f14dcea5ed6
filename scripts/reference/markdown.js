export const code = (text) => `\`${text}\``;

/** Outside code, Markdown would read these as stress or HTML. */
export function escaped(text) {
  return text
    .replace(/\s*\n\s*/g, ' ')
    .replace(/`[^`]*`|[*<]/g, (match) => (match.length > 1 ? match : `\\${match}`));
}

export function table(heading, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

export const blocks = (...parts) => parts.flat(Infinity).filter(Boolean).join('\n\n');

/** The manual has no blank entry: a declaration without a description stops the generator. */
export function described(name, description) {
  if (!description) throw new Error(`${name} has no description. Add one to its declaration.`);
  return escaped(description);
}
