/** A URL's password, a token that stands in place of its user, and a header such as CI jobs set. */
const CREDENTIAL =
  /(?<=https?:\/\/[^\s:/@]*:)[^\s/]+(?=@)|(?<=https?:\/\/)[^\s:/@]{20,}(?=(:[^\s/]*)?@)|(?<=^[ \t]*(extraheader|password)[ \t]*=.*)[^\s"]+(?="?[ \t]*$)/gim;

/** The credentials in the text of a repository's `config`. */
export function credentialsIn(config: string): string[] {
  return config.match(CREDENTIAL) ?? [];
}

export function withoutCredentials(config: string): string {
  return config.replace(CREDENTIAL, 'hidden');
}

/** Takes the user and the password out of each URL, so that what is left still names its host. */
export function withoutUrlCredentials(text: string): string {
  return text.replace(/(?<=https?:\/\/)[^\s/"'<>]+@/g, '');
}
