import type { ProjectFiles } from './files.ts';
import { skippingFaults, type Warn } from './reading.ts';

/** Links can make a folder hold itself. */
const MAX_FOLDERS = 300;

/** The Markdown files in a folder and below it. Those nearer to it come first. */
export async function markdownFiles(
  files: ProjectFiles,
  directory: string,
  warn: Warn,
): Promise<string[]> {
  const paths: string[] = [];
  const folders = [directory];

  for (const [index, folder] of folders.entries()) {
    if (index === MAX_FOLDERS) {
      warn(`${directory} has over ${MAX_FOLDERS} folders. ${folder} and the rest were left out.`);
      break;
    }

    for (const name of ((await skippingFaults(files.list(folder), warn)) ?? []).sort()) {
      if (!name.startsWith('.')) (/\.md$/i.test(name) ? paths : folders).push(`${folder}/${name}`);
    }
  }
  return paths;
}
