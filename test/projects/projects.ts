/** One small project for each toolchain, with a real dependency. `source` is the file that a task breaks. */

const node = (test) => ({
  source: 'age.js',
  files: {
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({
      name: 'age',
      private: true,
      scripts: { test, prepare: 'git config core.hooksPath .hooks' },
      dependencies: { ms: '2.1.3' },
    }),
    'age.js': "exports.age = (text) => require('ms')(text) / 1000;\n",
    'age.test.js': "require('node:assert').equal(require('./age.js').age('1m'), 60);\n",
  },
});

const python = (pyproject) => ({
  source: 'src/hosts/__init__.py',
  files: {
    '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
    'pyproject.toml': `[project]
name = "hosts"
version = "1"
requires-python = ">=3.10"
dependencies = ["idna==3.10"]
${pyproject}
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
`,
    'src/hosts/__init__.py':
      'import idna\n\n\ndef plain(host):\n    return idna.encode(host).decode()\n',
    'tests/test_hosts.py':
      'import hosts\n\n\ndef test_plain():\n    assert hosts.plain("bücher.example") == "xn--bcher-kva.example"\n',
  },
});

const withExtra = python('[project.optional-dependencies]\ntest = ["pytest"]');
const installs = 'python3 -m venv .venv; .venv/bin/pip install';

const java = {
  source: 'src/main/java/Names.java',
  files: {
    '.gitignore': 'target\nbuild\n.gradle\n',
    'src/main/java/Names.java':
      'class Names { static String title(String name) { return org.apache.commons.lang3.StringUtils.capitalize(name); } }\n',
    'src/test/java/NamesTest.java':
      'class NamesTest { @org.junit.jupiter.api.Test void titles() { org.junit.jupiter.api.Assertions.assertEquals("Ab", Names.title("ab")); } }\n',
  },
};

const artifact = (group, name, version, more = '') =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>${more}`;

const pom = (name, body) =>
  `<project><modelVersion>4.0.0</modelVersion>${artifact('org.example', name, 1)}
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  ${body}
</project>
`;

export const PROJECTS = {
  npm: { ...node('node --test'), needs: ['npm'], shell: 'npm install; npm test' },
  pnpm: { ...node('node --test'), needs: ['pnpm'], shell: 'pnpm install; pnpm test' },
  yarn: { ...node('node --test'), needs: ['yarn'], shell: 'yarn install; yarn test' },
  bun: { ...node('bun age.test.js'), needs: ['bun'], shell: 'bun install; bun run test' },

  pip: { ...withExtra, needs: ['python3'], shell: `${installs} -e '.[test]'; .venv/bin/pytest` },
  'pip, in an active environment that holds an installed copy of the project': {
    ...withExtra,
    needs: ['python3'],
    shell: `${installs} '.[test]'; rm -r build; .venv/bin/pytest`,
    active: '.venv',
  },
  uv: {
    ...python('[dependency-groups]\ntests = ["pytest"]'),
    needs: ['uv'],
    shell: 'uv run --group tests pytest',
  },
  poetry: {
    ...python('[tool.poetry.group.dev.dependencies]\npytest = "*"'),
    needs: ['poetry'],
    shell: 'export POETRY_VIRTUALENVS_IN_PROJECT=1; poetry install; poetry run pytest',
  },

  cargo: {
    source: 'src/lib.rs',
    needs: ['cargo'],
    shell: 'cargo test',
    files: {
      '.gitignore': 'target\n',
      'Cargo.toml':
        '[package]\nname = "digits"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
      'src/lib.rs':
        'pub fn digits(n: u32) -> usize {\n    itoa::Buffer::new().format(n).len()\n}\n',
      'tests/digits.rs': '#[test]\nfn counts() {\n    assert_eq!(digits::digits(120), 3);\n}\n',
    },
  },

  go: {
    source: 'id.go',
    needs: ['go'],
    shell: 'go mod tidy; go test ./...',
    files: {
      'go.mod': 'module example.com/id\n\ngo 1.19\n\nrequire github.com/google/uuid v1.6.0\n',
      'id.go':
        'package id\n\nimport "github.com/google/uuid"\n\nfunc New() string { return uuid.NewString() }\n',
      'id_test.go':
        'package id\n\nimport "testing"\n\nfunc TestNew(t *testing.T) {\n\tif len(New()) != 36 {\n\t\tt.Fail()\n\t}\n}\n',
    },
  },

  maven: {
    ...java,
    needs: ['mvn'],
    shell: 'mvn -B -q test',
    files: {
      ...java.files,
      'pom.xml': pom(
        'names',
        `
  <dependencies>
    <dependency>${artifact('org.apache.commons', 'commons-lang3', '3.14.0')}</dependency>
    <dependency>${artifact('org.junit.jupiter', 'junit-jupiter', '5.10.2', '<scope>test</scope>')}</dependency>
  </dependencies>
  <build><plugins><plugin>${artifact('org.apache.maven.plugins', 'maven-surefire-plugin', '3.2.5')}</plugin></plugins></build>`,
      ),
    },
  },

  'maven, with a module that needs another': {
    source: `names/${java.source}`,
    needs: ['mvn'],
    shell: 'mvn -B -q test',
    files: {
      '.gitignore': 'target\n',
      'pom.xml': pom(
        'all',
        '<packaging>pom</packaging><modules><module>names</module><module>app</module></modules>',
      ),
      'names/pom.xml': pom('names', ''),
      [`names/${java.source}`]: 'public class Names {}\n',
      'app/pom.xml': pom(
        'app',
        `<dependencies><dependency>${artifact('org.example', 'names', 1)}</dependency></dependencies>`,
      ),
      'app/src/main/java/App.java': 'class App extends Names {}\n',
    },
  },

  gradle: {
    ...java,
    needs: ['gradle'],
    shell: 'gradle --no-daemon test',
    files: {
      ...java.files,
      'settings.gradle': "rootProject.name = 'names'\n",
      'build.gradle': `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  implementation 'org.apache.commons:commons-lang3:3.14.0'
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
`,
    },
  },
};
