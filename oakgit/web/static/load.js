// Asks for this address again, with the token, and makes the answer the document. server.py says why.
{
  const { token } = document.currentScript.dataset;
  if (token) {
    localStorage.token = token;
    const address = new URL(location);
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }
  // Synchronous, so that the browser restores the scroll position and follows a fragment as on any page.
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("X-Token", localStorage.token ?? "");
  request.send();
  history.replaceState(null, "", request.responseURL + location.hash);
  if (request.getResponseHeader("Content-Type")?.startsWith("text/html")) document.write(request.responseText);
  else document.documentElement.append(request.responseText);
}
