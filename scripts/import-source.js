import { rm } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Imports a module that is TypeScript or imports some, which Node 20 cannot do by itself. */
export async function importSource(path) {
  const outdir = `dist/${crypto.randomUUID()}`;
  await build({
    entryPoints: { index: path },
    outdir,
    bundle: true,
    // What the source loads on demand, such as a cluster's packages, may not be installed.
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  return import(pathToFileURL(`${outdir}/index.js`)).finally(() => rm(outdir, { recursive: true }));
}
