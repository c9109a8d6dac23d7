"""Spend one request to see that your key, your server and your model work.

python test_connection.py
python test_connection.py --base-url http://localhost:11434/v1 --model qwen3:14b
"""

import argparse
import sys

import loop

WORDS = "Loop engineering activated!"


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the connection with one request.")
    parser.add_argument("--model", help="as for loop.py")
    parser.add_argument("--base-url", help="as for loop.py")
    parser.add_argument("--timeout", type=float, help="as for loop.py")
    try:
        options = loop.check_options(vars(parser.parse_args()))
        question = [loop.user(f"Reply with these words and nothing else: {WORDS}")]
        agent = loop.Agent("Model", "You do as you are asked.", question, options.model)
        reply = loop.ask_once(loop.connect(options.base_url), agent, loop.Meter(options))
    except loop.InputError as error:
        loop.say(str(error))
        return 2
    except loop.Failure as failure:
        loop.say(f"The connection does not work. {failure.words}\n{failure.advice}")
        return 3
    except KeyboardInterrupt:
        return 130
    if not loop.without_reasoning(reply.removesuffix(loop.CUT_OFF)):
        loop.say(f"The server answered, but {options.model} said nothing. Try another --model.")
        return 3
    loop.say(f"\nThe connection works, with {options.model}.")
    if WORDS.lower().rstrip("!") not in reply.lower():
        loop.say("But the model did not repeat the words, so it may be too weak for the loop.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
