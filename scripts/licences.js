// Bundled packages are not installed beside this one, so their licences travel in one file.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE = /^(licen[cs]e|notice|copying)/i;

function noticeOf(folder) {
  const { name, version, license, author, repository } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  if (!license && texts.length === 0) throw new Error(`${name} names no licence.`);

  // Some packages ship no text, and name only their licence, author and source.
  const credits = [author?.name ?? author, repository?.url ?? repository].filter(Boolean);
  return [`${name} ${version} (${license ?? 'see below'})`, ...credits, '', ...texts].join('\n');
}

/** The notices of every package that has code in these esbuild results. */
export function licencesOf(results) {
  const files = results
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => PACKAGE.exec(file) ?? []));

  return `${[...folders]
    .sort()
    .map(noticeOf)
    .join(`\n\n${'='.repeat(80)}\n\n`)}\n`;
}
