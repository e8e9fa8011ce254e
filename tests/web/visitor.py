"""A browser without scripts, for tests of what the server sends."""

import html
import re

import httpx


class Visitor(httpx.Client):
    def __init__(self, web):
        super().__init__(base_url=web, headers={"accept": "text/html"}, trust_env=False, timeout=60)

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/sign-in").text)[1]

    def send_form(self, path, **fields):
        return self.post(path, data={"csrf": self.csrf(), **fields})

    def sign_in(self, token):
        assert self.send_form("/sign-in", token=token).status_code == 303
        return self

    def words(self, path, status=200):
        response = self.get(path)
        assert response.status_code == status, words_of(response)
        return words_of(response)


def words_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(td|th|dt|dd|p|li)>", " ", response.text))).split())
