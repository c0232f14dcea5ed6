// The parts of the reference that come from declarations. Each page's prose is around its part.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { commandsReference } from './commands.js';
import { eventsReference } from './events.js';
import { fileSchema, settingsReference } from './settings.js';
import { toolsReference } from './tools.js';

const START = '<!-- `npm run docs` writes what follows from the declarations in the source. -->';
const END = '<!-- End of the generated part. -->';

function withPart(path, part) {
  const page = readFileSync(path, 'utf8');
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`${path} needs these two lines:\n${START}\n${END}`);

  return formatted(path, `${page.slice(0, start)}${START}\n\n${part}\n\n${page.slice(end)}`);
}

function formatted(path, input) {
  return execFileSync('node_modules/.bin/biome', ['format', `--stdin-file-path=${path}`], {
    input,
    encoding: 'utf8',
  });
}

/** For each file, a function that takes its path and gives what it should hold. */
export const generated = {
  'docs/reference/commands.md': (path) => withPart(path, commandsReference()),
  'docs/reference/settings.md': (path) => withPart(path, settingsReference()),
  'docs/reference/tools.md': (path) => withPart(path, toolsReference()),
  'docs/reference/events.md': (path) => withPart(path, eventsReference()),
  'partitur.schema.json': (path) => formatted(path, JSON.stringify(fileSchema(), null, 2)),
};
