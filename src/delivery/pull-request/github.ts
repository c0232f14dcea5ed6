import * as z from 'zod';
import type { Api, Ends, Feedback, Forge, Request } from './forge.ts';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
/** Null once the account is deleted. The REST API and GraphQL each have a name for its type. */
const author = z
  .object({ login: z.string(), type: text, __typename: text })
  .nullish()
  .transform((user) => ({
    login: user?.login ?? 'ghost',
    isApp: [user?.type, user?.__typename].includes('Bot'),
  }));

const pull = z
  .object({
    number: z.int(),
    html_url: z.string(),
    body: text,
    user: author,
    head: z.object({ sha: z.hex() }),
  })
  .transform(({ number, html_url, body, user, head }) => ({
    number,
    url: html_url,
    body,
    author: user.login,
    head: head.sha,
  }));

const remarks = z.array(
  z.object({ user: author, author_association: text, body: text, state: text }),
);

const checkRuns = z
  .object({
    check_runs: z.array(
      z.object({
        id: z.int(),
        name: z.string(),
        conclusion: text,
        html_url: text,
        app: z.object({ slug: text }).nullish(),
        output: z.object({ title: text, summary: text, text }),
      }),
    ),
  })
  .transform((page) => page.check_runs);

const statuses = z
  .object({
    statuses: z.array(
      z.object({ context: z.string(), state: z.string(), description: text, target_url: text }),
    ),
  })
  .transform((page) => page.statuses);

/** Only GraphQL says which threads are resolved. */
const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved isOutdated path line
        comments(first: 100) { nodes { author { login __typename } authorAssociation body state } } }
    } } } }`;

const threadComment = z.object({ author, authorAssociation: text, body: text, state: text });
const thread = z.object({
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.int().nullish(),
  comments: z.object({ nodes: z.array(threadComment) }),
});
const reviewThreads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: text }),
  nodes: z.array(thread),
});
const threadPage = z
  .object({
    data: z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads }) }) }),
  })
  .transform(({ data }) => data.repository.pullRequest.reviewThreads);

const MEMBERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];
const FAILED = ['failure', 'error', 'timed_out', 'startup_failure'];
const LOG_TIME = /^\uFEFF?\d{4}-\S+Z /gm;

const headOf = ({ source, branch }: Ends) => `${source.path.split('/')[0]}:${branch}`;

function commentBy({ login, isApp }: z.infer<typeof author>, association: string) {
  return {
    kind: 'comment' as const,
    author: login,
    isMember: isApp || MEMBERS.includes(association),
    role: association.toLowerCase(),
  };
}

async function commentsOn(api: Api, { target }: Ends, { number }: Request): Promise<Feedback[]> {
  const lists = await Promise.all([
    api.list(`repos/${target.path}/pulls/${number}/reviews`, remarks),
    api.list(`repos/${target.path}/issues/${number}/comments`, remarks),
  ]);

  return lists
    .flat()
    .filter(({ body, state }) => body && state !== 'PENDING' && state !== 'DISMISSED')
    .map(({ user, author_association, state, body }) => ({
      ...commentBy(user, author_association),
      state: state.toLowerCase(),
      text: body,
    }));
}

async function threadsOn(
  api: Api,
  ends: Ends,
  request: Request,
  after?: string,
): Promise<Feedback[]> {
  const [owner, name] = ends.target.path.split('/');
  const variables = { owner, name, number: request.number, after };
  const { nodes, pageInfo } = await api.send(
    'POST',
    'graphql',
    { query: THREADS, variables },
    threadPage,
  );

  const open = nodes.filter(({ isResolved }) => !isResolved);
  const comments = open.flatMap(({ path, line, isOutdated, comments }) =>
    comments.nodes
      .filter(({ state }) => state !== 'PENDING')
      .map(
        ({ author, authorAssociation, body }): Feedback => ({
          ...commentBy(author, authorAssociation),
          file: path,
          line: line ?? undefined,
          outdated: isOutdated,
          text: body,
        }),
      ),
  );
  if (!pageInfo.hasNextPage) return comments;
  return [...comments, ...(await threadsOn(api, ends, request, pageInfo.endCursor))];
}

async function failedChecks(api: Api, { target }: Ends, { head }: Request): Promise<Feedback[]> {
  const [runs, older] = await Promise.all([
    api.list(`repos/${target.path}/commits/${head}/check-runs`, checkRuns),
    api.list(`repos/${target.path}/commits/${head}/status`, statuses),
  ]);
  const failed: Feedback[] = [];

  for (const { id, name, conclusion, html_url, app, output } of runs) {
    if (!FAILED.includes(conclusion)) continue;

    const isJob = app?.slug === 'github-actions';
    const log = isJob ? await api.log(`repos/${target.path}/actions/jobs/${id}/logs`) : '';
    const parts = [output.title, output.summary, output.text, log.replace(LOG_TIME, '')];
    failed.push({
      kind: 'failed_check',
      name,
      url: html_url,
      text: parts.filter(Boolean).join('\n'),
    });
  }
  for (const { context, state, description, target_url } of older) {
    if (!FAILED.includes(state)) continue;
    failed.push({ kind: 'failed_check', name: context, url: target_url, text: description });
  }
  return failed;
}

export const github: Forge = {
  program: 'gh',
  hosts: /github|\.ghe\.com$/,

  address(ends, base) {
    const head = ends.source.path === ends.target.path ? ends.branch : headOf(ends);
    const name = base.split('/').map(encodeURIComponent).join('/');
    return `${ends.target.web}/compare/${name}...${head}?expand=1`;
  },

  async find(api, ends) {
    const query = new URLSearchParams({ state: 'open', head: headOf(ends) });
    return (await api.get(`repos/${ends.target.path}/pulls?${query}`, z.array(pull)))[0];
  },

  create(api, ends, { base, title, body, isDraft }) {
    const fields = { head: headOf(ends), base, title, body, draft: isDraft };
    return api.send('POST', `repos/${ends.target.path}/pulls`, fields, pull);
  },

  describe: (api, { target }, { number }, body) =>
    api.send('PATCH', `repos/${target.path}/pulls/${number}`, { body }, pull),

  async feedback(...about) {
    return (
      await Promise.all([commentsOn, threadsOn, failedChecks].map((read) => read(...about)))
    ).flat();
  },
};
