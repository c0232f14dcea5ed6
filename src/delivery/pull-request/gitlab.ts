import * as z from 'zod';
import type { Api, Ends, Feedback, Forge, Request } from './forge.ts';
import type { Hosted } from './remote.ts';

/** Below this role are guests, whom a public project may admit freely. */
const REPORTER = 20;

const member = z.object({ access_level: z.int() });
const project = z.object({ id: z.int() });

const mergeRequest = z
  .object({
    iid: z.int(),
    web_url: z.string(),
    description: z.string().nullish(),
    author: z.object({ username: z.string() }).nullish(),
    sha: z.string().nullish(),
    source_project_id: z.int().nullish(),
  })
  .transform(({ iid, web_url, description, author, sha, source_project_id }) => ({
    number: iid,
    url: web_url,
    body: description ?? '',
    author: author?.username ?? '',
    head: sha ?? '',
    project: source_project_id,
  }));

const note = z.object({
  author: z.object({ id: z.int(), username: z.string() }),
  body: z.string(),
  system: z.boolean(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: z.string().nullish(), new_line: z.int().nullish() }).nullish(),
});
const discussions = z.array(z.object({ notes: z.array(note) }));

const withPipeline = z.object({
  head_pipeline: z.object({ id: z.int(), project_id: z.int() }).nullish(),
});
const jobs = z.array(
  z.object({ id: z.int(), name: z.string(), web_url: z.string(), allow_failure: z.boolean() }),
);

const pathOf = ({ path }: Hosted) => `projects/${encodeURIComponent(path)}`;
const requestPath = ({ target }: Ends, { number }: Request) =>
  `${pathOf(target)}/merge_requests/${number}`;

/** The host answers with an error for one who is no member. */
async function membersAmong(api: Api, target: Hosted, users: number[]): Promise<Set<number>> {
  const members = new Set<number>();

  for (const id of new Set(users)) {
    const found = await api
      .get(`${pathOf(target)}/members/all/${id}`, member)
      .catch(() => undefined);
    if (found && found.access_level >= REPORTER) members.add(id);
  }
  return members;
}

async function commentsOn(api: Api, { target }: Ends, path: string): Promise<Feedback[]> {
  const open = (await api.list(`${path}/discussions`, discussions))
    .flatMap(({ notes }) => notes)
    .filter(({ system, resolved }) => !system && !resolved);
  const members = await membersAmong(
    api,
    target,
    open.map(({ author }) => author.id),
  );

  return open.map(({ author, body, position }) => ({
    kind: 'comment',
    author: author.username,
    isMember: members.has(author.id),
    file: position?.new_path ?? undefined,
    line: position?.new_line ?? undefined,
    text: body,
  }));
}

async function failedJobs(api: Api, path: string): Promise<Feedback[]> {
  const { head_pipeline: pipeline } = await api.get(path, withPipeline);
  if (!pipeline) return [];

  const home = `projects/${pipeline.project_id}`;
  const failed: Feedback[] = [];
  for (const job of await api.list(`${home}/pipelines/${pipeline.id}/jobs?scope=failed`, jobs)) {
    if (job.allow_failure) continue;

    const text = await api.log(`${home}/jobs/${job.id}/trace`);
    failed.push({ kind: 'failed_check', name: job.name, url: job.web_url, text });
  }
  return failed;
}

export const gitlab: Forge = {
  program: 'glab',
  hosts: /gitlab/,

  address({ source, branch }, base) {
    const query = { 'merge_request[source_branch]': branch, 'merge_request[target_branch]': base };
    return `${source.web}/-/merge_requests/new?${new URLSearchParams(query)}`;
  },

  async find(api, { source, target, branch }) {
    const query = new URLSearchParams({ state: 'opened', source_branch: branch });
    const [{ id }, requests] = await Promise.all([
      api.get(pathOf(source), project),
      api.get(`${pathOf(target)}/merge_requests?${query}`, z.array(mergeRequest)),
    ]);
    // Anyone's fork can have a branch of this name.
    return requests.find((request) => request.project === id);
  },

  async create(api, { source, target, branch }, { base, title, body, isDraft }) {
    const fields = {
      source_branch: branch,
      target_branch: base,
      target_project_id: (await api.get(pathOf(target), project)).id,
      title: isDraft ? `Draft: ${title}` : title,
      description: body,
    };
    return api.send('POST', `${pathOf(source)}/merge_requests`, fields, mergeRequest);
  },

  describe: (api, ends, request, description) =>
    api.send('PUT', requestPath(ends, request), { description }, mergeRequest),

  async feedback(api, ends, request) {
    const path = requestPath(ends, request);
    return (await Promise.all([commentsOn(api, ends, path), failedJobs(api, path)])).flat();
  },
};
