import { firstOf } from '../variables.ts';

/** Each cloud's own variables come first, then those that Anthropic's clients read. */

export const AWS_VARIABLES = {
  keyVariable: 'AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK',
  urlVariable: 'AWS_REGION',
};

export const GOOGLE_VARIABLES = {
  keyVariable: 'GOOGLE_APPLICATION_CREDENTIALS or `gcloud auth application-default login`',
  urlVariable: 'GOOGLE_CLOUD_LOCATION',
};

export function awsSettings(env: NodeJS.ProcessEnv) {
  const region = firstOf(env, 'AWS_REGION', 'AWS_DEFAULT_REGION') ?? 'us-east-1';
  const url = firstOf(env, 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME', 'ANTHROPIC_BEDROCK_BASE_URL');

  return {
    region,
    url: url ?? `https://bedrock-runtime.${region}.amazonaws.com`,
    token: firstOf(env, 'AWS_BEARER_TOKEN_BEDROCK'),
    profile: firstOf(env, 'AWS_PROFILE'),
    accessKeyId: firstOf(env, 'AWS_ACCESS_KEY_ID'),
    secretAccessKey: firstOf(env, 'AWS_SECRET_ACCESS_KEY'),
    sessionToken: firstOf(env, 'AWS_SESSION_TOKEN'),
  };
}

export function googleProject(env: NodeJS.ProcessEnv): string | undefined {
  return firstOf(env, 'GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID');
}

export function googleSettings(env: NodeJS.ProcessEnv) {
  return {
    project: googleProject(env),
    location: firstOf(env, 'GOOGLE_CLOUD_LOCATION', 'CLOUD_ML_REGION') ?? 'global',
    url: firstOf(env, 'GOOGLE_VERTEX_BASE_URL', 'ANTHROPIC_VERTEX_BASE_URL'),
    keyFilename: firstOf(env, 'GOOGLE_APPLICATION_CREDENTIALS'),
    apiKey: firstOf(env, 'GOOGLE_CLOUD_API_KEY'),
  };
}
