/** No answer to an upload is anywhere near this long. */
const MAX_ANSWER_BYTES = 64 * 1024

function parseHeaders(text: string): Headers {
  const lines = text.matchAll(/^([^:\r\n]+): (.*)$/gm)
  return new Headers(Array.from(lines, ([, name, value]): [string, string] => [name, value]))
}

/** A POST in a browser that reports how much has been sent, which fetch cannot do. */
export function uploadWithProgress(
  url: string,
  { body, headers, signal }: { body: Blob; headers: Headers; signal: AbortSignal },
  onSent: (bytes: number) => void,
): Promise<Response> {
  const request = new XMLHttpRequest()
  return new Promise<void>((resolve, reject) => {
    request.open('POST', url)
    for (const [name, value] of headers) request.setRequestHeader(name, value)
    request.upload.onprogress = ({ loaded }) => onSent(loaded)
    request.onprogress = ({ loaded }) => loaded > MAX_ANSWER_BYTES && request.abort()
    request.onload = () => resolve()
    request.onloadend = () => reject(new Error('the upload broke off'))
    signal.addEventListener('abort', () => request.abort())
    request.send(body)
  }).then(() => {
    const { responseText, status } = request
    const answered = parseHeaders(request.getAllResponseHeaders())
    return new Response(responseText || null, { status, headers: answered })
  })
}
