"""Selenium's commands, passed to Firefox over its own protocol, Marionette.

Debian has no geckodriver, which would otherwise do this. The commands are WebDriver's, under other
names, and each message is its length, a colon and some JSON.
"""

import json
import socket

_COMMANDS = {
    "newSession": "NewSession",
    "setTimeouts": "SetTimeouts",
    "setWindowRect": "SetWindowRect",
    "getWindowRect": "GetWindowRect",
    "get": "Navigate",
    "getCurrentUrl": "GetCurrentURL",
    "deleteAllCookies": "DeleteAllCookies",
    "w3cExecuteScript": "ExecuteScript",
    "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "findElements": "FindElements",
    "findChildElements": "FindElements",
    "w3cGetActiveElement": "GetActiveElement",
    "getCookies": "GetCookies",
    "getElementText": "GetElementText",
    "getElementTagName": "GetElementTagName",
    "getElementAttribute": "GetElementAttribute",
    "getElementRect": "GetElementRect",
    "getElementValueOfCssProperty": "GetElementCSSValue",
    "isElementSelected": "IsElementSelected",
    "isElementEnabled": "IsElementEnabled",
    "clickElement": "ElementClick",
    "sendKeysToElement": "ElementSendKeys",
    "actions": "PerformActions",
    "clearActionState": "ReleaseActions",
    "screenshot": "TakeScreenshot",
    "quit": "DeleteSession",
}


class Marionette:
    """A command executor for `selenium.webdriver.Remote`."""

    def __init__(self, port):
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._replies = self._socket.makefile("rb")
        self._receive()  # Firefox greets first.

    def execute(self, command, parameters):
        parameters = dict(parameters or {})
        parameters.pop("sessionId", None)
        if command == "findChildElements":
            parameters["element"] = parameters.pop("id")
        if command == "screenshot":
            parameters["full"] = False
        if command == "newSession":
            parameters = {}
        message = json.dumps([0, 1, f"WebDriver:{_COMMANDS[command]}", parameters]).encode()
        self._socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        is_wrapped = isinstance(result, dict) and set(result) == {"value"}
        return result if is_wrapped else {"value": result}

    def close(self):
        self._replies.close()
        self._socket.close()

    def _receive(self):
        length = b""
        while (byte := self._replies.read(1)).isdigit():
            length += byte
        return json.loads(self._replies.read(int(length)))
