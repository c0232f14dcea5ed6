import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobReport, openRun, planBatch, startReview } from '../../dist/index.js';
import { call, complete, read, scriptedTeam, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { commands, timeEach } from '../support/growth.js';
import { pageTimes } from '../support/page.js';
import { withScriptedModel } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

function sources(count) {
  const { code, path } = uneven();
  return Object.fromEntries(range(count).map((n) => [path(n), code(60)]));
}

/** A job names its own teammates and tasks, so one script plays them all. */
function everyone(script) {
  const otherwise = scriptedTeam({});
  return (request) => (request.task && script(request)) || otherwise(request);
}

const libraryReport = (place) => ({
  'library: `jobReport`': async () => jobReport(await openRun(place)),
});

/** Each reviewer has a finding in every tenth file of its part. */
function findings({ heard }) {
  const files = [...heard.matchAll(/^\+\+\+ b\/(.*0\.js)$/gm)].map(([, file]) => ({
    ...{ file, line: 1, evidence: 'export const v0', severity: 'low' },
    ...{ title: `A name in ${file}`, explanation: 'It says *nothing*. Use `total`.' },
  }));
  return call('complete_task', { result: 'I read my part.', findings: files.slice(0, 20) });
}

function review(count) {
  const files = sources(count);

  return withScriptedModel({ script: everyone(findings), files }, async ({ partitur, place }) => {
    const { code } = uneven();
    for (const file of Object.keys(files)) appendFileSync(join(place.cwd, file), code(20));
    place.git('commit', '--quiet', '--all', '--message', 'Change everything');

    const options = { ...place, range: 'HEAD', config: { budget: 100_000 } };
    return {
      ...(await commands(partitur, ['review HEAD --json --budget=100000', 'report'])),
      ...(await timeEach({
        'library: `startReview`': async () => (await startReview(options)).ended,
        ...libraryReport(place),
      })),
      ...(await pageTimes(place, ['Tasks'])),
    };
  });
}

function batch(count) {
  const files = sources(count);
  const script = everyone(({ heard, step }) => {
    const [, file] = /^Your file: (.*)$/m.exec(heard);
    return [read(file), [write(file, files[file].replaceAll('const', 'let')), complete()]][step];
  });

  return withScriptedModel({ script, files }, async ({ partitur, place }) => {
    const job = ['batch', '--each=src/**', 'Migrate {file}.', '--task-check=grep -q let {file}'];

    return timeEach({
      'library: `planBatch`': () => planBatch({ ...place, each: ['src/**'], template: 'Migrate.' }),
      '`batch`, with a task check': () =>
        partitur([...job, '--json', '--check=true', '--budget=100000']),
      '`report`': () => partitur(['report']),
      ...libraryReport(place),
    });
  });
}

export const reviews = { unit: 'changed files', usual: 100, measure: review };
export const batches = { unit: 'files of a batch', usual: 10, measure: batch };
