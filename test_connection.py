"""Spend one request to see that your key, your server and your model work."""

import argparse
import contextlib
import sys

import loop

QUESTION = loop.user("Reply with these words and nothing else: Loop engineering activated!")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"{__doc__} The options are as for loop.py.")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--timeout", type=float, default=120)
    try:  # In a clone, the client also knows --local, each failure's cure and the requests left.
        from maker_checker.cli.connection import helpful_client

        parser.add_argument("--local", action="store_true")
    except ImportError:
        helpful_client = None  # type: ignore[assignment]
    given = parser.parse_args()
    try:
        with contextlib.ExitStack() as cleanup:
            if helpful_client is None:
                client = loop.connect(given.base_url)
            else:
                client = cleanup.enter_context(helpful_client(vars(loop), given))
            settings = {"model": given.model, "timeout": given.timeout, "retries": 0}
            loop.call_agent(client, "Model", "You do as you are asked.", [QUESTION], **settings)
        print("\nThe connection works.")
    except (ValueError, RuntimeError, ImportError) as error:
        print(f"\nThe connection does not work. {error}")
        sys.exit(3 if isinstance(error, RuntimeError) else 2)
    except KeyboardInterrupt:
        sys.exit(130)
