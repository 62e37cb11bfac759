import { LONGEST_COPY } from '../body.ts'
import type { Upload } from '../platform.ts'

/** An answer is read to this length at least, since a refusal may be longer than a success. */
const LONGEST_REFUSAL = 64 * 1024

const STATUSES_WITHOUT_BODY = [204, 205, 304]

function parseHeaders(text: string): Headers {
  const lines = text.matchAll(/^([^:\r\n]+): (.*)$/gm)
  return new Headers(Array.from(lines, ([, name, value]): [string, string] => [name, value]))
}

/** A browser's fetch cannot tell how much it has sent. */
export async function uploadByXhr(url: string, upload: Upload): Promise<Response> {
  const { body, headers, credentials, signal, maxBytes, onSent, onReceived } = upload
  const request = new XMLHttpRequest()
  try {
    const answer = await new Promise<Blob | ArrayBuffer>((resolve, reject) => {
      request.open('POST', url)
      request.responseType = maxBytes > LONGEST_COPY ? 'blob' : 'arraybuffer'
      request.withCredentials = credentials === 'include'
      for (const [name, value] of headers) request.setRequestHeader(name, value)
      request.upload.onprogress = ({ loaded }) => onSent(loaded)
      request.onprogress = ({ loaded }) => {
        // What has arrived cannot be read before the end, and only its length matters now.
        if (loaded > Math.max(maxBytes, LONGEST_REFUSAL)) resolve(new ArrayBuffer(loaded))
        else if (request.status === 200) onReceived(loaded)
      }
      request.onload = () => resolve(request.response)
      request.onloadend = () => reject(new Error('the connection broke off'))
      signal.addEventListener('abort', () => request.abort())
      request.send(body as XMLHttpRequestBodyInit)
    })
    const answered = parseHeaders(request.getAllResponseHeaders())
    const { status } = request
    return new Response(STATUSES_WITHOUT_BODY.includes(status) ? null : answer, {
      status,
      headers: answered,
    })
  } finally {
    request.abort()
  }
}
