/*
 * Each folder of `recorded/` holds a real runner's output for one tiny project: `green`, `red`,
 * `added` (red, with one more passing test first) and `broken` (red, with a file that cannot load).
 * Colours and Node's own stack frames were removed, and paths replaced.
 */

interface Expected {
  /** How many tests pass in `green` and in `red`. */
  green: number;
  red: number;
  failures: string[];
  /** The failure that `broken` adds. */
  unloaded: string;
}

const inFile = (file: string, names: string[]) => names.map((name) => `${file} > ${name}`).sort();

const nodeTest = (folder: string): Expected => ({
  green: 11,
  red: 5,
  failures: inFile(`${folder}a.test.mjs`, [
    'cart > tax # 1 > totals',
    'cart > totals',
    'hooked',
    'parent > child',
    'twin',
    'twin',
  ]),
  unloaded: `${folder}b.test.mjs`,
});

const SUITE = ['cart > tax > totals', 'cart > totals', 'twin', 'twin'];

const jest: Expected = {
  green: 8,
  red: 4,
  failures: inFile('test/a.test.js', [...SUITE, 'Test suite failed to run']),
  unloaded: 'test/b.test.js > Test suite failed to run',
};

const vitest: Expected = {
  ...jest,
  failures: inFile('test/a.test.js', [...SUITE, 'hooked']),
  unloaded: 'test/b.test.js',
};

const pytest: Expected = {
  green: 6,
  red: 3,
  failures: ['TestCart::test_totals', 'test_each[a - b]', 'test_hooked'].map(
    (name) => `test_a.py::${name}`,
  ),
  unloaded: 'test_b.py',
};

const unittest: Expected = {
  green: 5,
  red: 2,
  failures: [
    'setUpClass (test_a.Hooked)',
    'test_each (test_a.Cart.test_each) (i=1)',
    'test_each (test_a.Cart.test_each) (i=2)',
    'test_totals (test_a.Cart.test_totals)',
  ],
  unloaded: 'test_b (unittest.loader._FailedTest.test_b)',
};

const go: Expected = {
  green: 2,
  red: 1,
  failures: inFile('example.com/shop/a', ['TestCart/tax', 'TestTotals']),
  unloaded: 'example.com/shop/b',
};

export const RECORDED = {
  'node20-tap': nodeTest(''),
  'node24-tap': nodeTest(''),
  'node20-spec': nodeTest('test/'),
  'node24-spec': nodeTest('test/'),
  tape: {
    green: 3,
    red: 1,
    failures: ['cart > should be strictly equal', 'tax > should be strictly equal'],
    unloaded: 'the TAP run did not finish',
  },
  jest,
  'jest-verbose': jest,
  vitest,
  'vitest-verbose': vitest,
  mocha: {
    ...jest,
    failures: [...SUITE, 'hooked > "after all" hook: bad'].sort(),
    unloaded: 'Mocha could not load the tests',
  },
  pytest,
  'pytest-q': pytest,
  'pytest-v': pytest,
  unittest,
  'unittest-v': unittest,
  go,
  'go-v': { ...go, green: 6, red: 3 },
  cargo: {
    green: 6,
    red: 2,
    failures: ['--doc > src/lib.rs - f', '--lib > panics', '--lib > totals', '--test b > totals'],
    unloaded: 'shop does not compile',
  },
  maven: {
    green: 4,
    red: 1,
    failures: ['shop.CartTest.errs', 'shop.CartTest.totals', 'shop.HookedTest'],
    unloaded: 'shop > testCompile',
  },
} satisfies Record<string, Expected>;
