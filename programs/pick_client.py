"""Play the camera for pick_server.pdl: python pick_client.py [PORT]"""

import socket
import sys

PARTS = [(850, -250, 450, 30), (2500, 0, 450, 0), (780, -120, 450, -45)]  # x, y and z in mm, and a turn in degrees


def main(port: int = 5050) -> None:
    try:
        connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    except ConnectionRefusedError:
        sys.exit(f"Nothing listens on port {port}. Start the server first: pdlang run pick_server.pdl")
    with connection, connection.makefile("rw", encoding="utf-8") as link:
        for request in [*("PICK {} {} {} {}".format(*part) for part in PARTS), "WHERE", "QUIT"]:
            print(request, file=link, flush=True)
            print(f"{request}: {link.readline().strip()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
