import { range } from './figures.js';

const WORDS =
  'the cache Übersicht returns 検索 `a || b` <b> "quoted" path/to/file.ts naïve 🙂 when *and* 42';

/** Inputs of uneven sizes and mixed scripts, the same on every run. */
export function uneven() {
  const words = WORDS.split(' ');
  let seed = 1;

  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  /** One in twenty is far above the rest. */
  const around = (usual) => 1 + below(usual * (below(20) === 0 ? 20 : 1));
  const text = (usual) =>
    range(around(usual))
      .map(() => words[below(words.length)])
      .join(' ');

  return {
    below,
    text,
    code: (usual) =>
      range(around(usual))
        .map((n) => `export const v${n} = ${JSON.stringify(text(6))};\n`)
        .join(''),
    path: (n) =>
      `src/${range(below(4))
        .map(() => `d${below(6)}/`)
        .join('')}f${n}.js`,
  };
}
