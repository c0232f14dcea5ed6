// Bundles the command and the library into dist/. A bundle starts in a third of the time.
import { chmod, readFile, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { licencesOf } from './licences.js';

const { dependencies, peerDependencies } = JSON.parse(await readFile('package.json', 'utf8'));

/** These are on the path from launch to the first request, so the command carries its own copy. */
const BUNDLED = [
  '@anthropic-ai/sdk',
  'async-mutex',
  'commander',
  'eventsource-parser',
  'lowdb',
  'simple-git',
  'smol-toml',
  'xstate',
  'zod',
];

/** All else is bundled. The providers' SDKs are 113 MB whole, so only the parts in use ship. */
const INSTALLED = Object.keys({ ...dependencies, ...peerDependencies });

const shared = {
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  logLevel: 'warning',
  metafile: true,
  define: {
    // Google's SDK logs to standard output, which belongs to the event stream.
    'console.debug': 'Function.prototype',
    // AWS's SDK warns of its later versions, and a bundle never changes.
    'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"',
  },
  // Bundled CommonJS packages still ask for Node's own modules with `require`.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
};

await rm('dist', { recursive: true, force: true });

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: { partitur: 'src/cli/main.ts' },
    chunkNames: 'cli/[name]-[hash]',
    // Less to parse at launch. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    external: INSTALLED.filter((name) => !BUNDLED.includes(name)),
  }),

  // The library shares xstate and zod with the program that uses it.
  build({
    ...shared,
    entryPoints: {
      index: 'src/index.ts',
      machines: 'machines/index.ts',
      testing: 'src/testing/index.ts',
      web: 'src/web/index.ts',
    },
    chunkNames: 'library/[name]-[hash]',
    external: INSTALLED,
  }),

  // The web page. Only a server with `--inspect` serves the second script.
  build({
    entryPoints: {
      page: 'src/web/page/main.tsx',
      inspector: 'src/web/page/inspector.ts',
      style: 'src/web/page/style/page.css',
    },
    bundle: true,
    minify: true,
    format: 'esm',
    outdir: 'dist/page',
    metafile: true,
    logLevel: 'warning',
  }),
]);

await writeFile('dist/THIRD-PARTY-LICENCES.txt', licencesOf(results));
await import('./diagrams.js');
await chmod('dist/partitur.js', 0o755);
