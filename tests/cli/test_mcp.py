import sys

from mcp import Client, StdioServerParameters

from tests.support.library import FILES
from tests.support.repos import make_repo, write_files


async def test_the_official_client_can_locate_outline_and_read_views(tmp_path, smith):
    repo = make_repo(tmp_path / "lend", {**FILES, ".env": "PASSWORD=hunter2\n"})
    write_files(tmp_path, {"outside.py": "def private(): pass\n"})
    arguments = ["-m", "ticketsmith", "mcp", "--repo", str(repo)]
    async with Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=smith.variables)
    ) as client:

        async def said(tool, is_error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error is is_error, result
            return result.content[0].text

        assert [tool.name for tool in (await client.list_tools()).tools] == ["locate", "outline", "views"]
        hits = (await client.call_tool("locate", {"query": "more than five loans"})).structured_content[
            "result"
        ]
        assert (hits[0]["path"], hits[0]["symbols"][0]["name"]) == ("lend/loans/rules.py", "borrow")
        assert "POST /loans" in await said("views", name="entry points")
        assert "integrations" in await said("views")

        write_files(repo, {"lend/fines.py": "def fine(days):\n    return days\n"})
        assert await said("outline", path="./lend/fines.py") == "1-2 def fine(days)"
        assert "not a file of this repository" in await said("outline", True, path="../outside.py")
        assert "secret" in await said("outline", True, path=".env")
        assert "no view" in await said("views", True, name="gossip")
