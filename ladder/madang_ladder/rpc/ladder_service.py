"""LadderService. The comments in ladder.proto are its contract."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict, replace

from madang import words
from madang.v1 import ladder_pb2 as pb
from madang_ladder.contests import entries, grades, ladders, results, rounds, rulings, seasons
from madang_ladder.contests.bot_report import find_bot
from madang_ladder.contests.grade_files import grade_file
from madang_ladder.contests.rounds import RoundProgress
from madang_ladder.courses import enrolment
from madang_ladder.errors import DatabaseError, NotFoundError
from madang_ladder.people import accounts
from madang_ladder.people.sessions import sign_in_link
from madang_ladder.rpc import messages
from madang_ladder.rpc.calls import Service, refusals, unary
from madang_ladder.rubric import read_rubric
from madang_ladder.site import Caller
from madang_ladder.standing_text import SCORE_FIELDS
from madang_net.rpc import Context

_REPORT_SECONDS = 0.2
_HEARTBEAT_SECONDS = 2


class LadderService(Service):
    @unary
    def WhoAmI(self, request: pb.WhoAmIRequest, caller: Caller) -> pb.WhoAmIResponse:
        caller.require("author")
        return pb.WhoAmIResponse(name=caller.name, role=caller.role, web=self.site.web)

    @unary
    def CreateSignInLink(self, request: pb.CreateSignInLinkRequest, caller: Caller) -> pb.CreateSignInLinkResponse:
        return pb.CreateSignInLinkResponse(url=sign_in_link(self.site, caller))

    @unary
    def AddUser(self, request: pb.AddUserRequest, caller: Caller) -> pb.AddUserResponse:
        name, token = accounts.add_user(self.site, caller, request.name, request.role or "author")
        return pb.AddUserResponse(name=name, token=token)

    @unary
    def ListUsers(self, request: pb.ListUsersRequest, caller: Caller) -> pb.ListUsersResponse:
        users = accounts.list_users(self.site, caller)
        return pb.ListUsersResponse(users=(pb.ListUsersResponse.User(**asdict(user)) for user in users))

    @unary
    def SetRole(self, request: pb.SetRoleRequest, caller: Caller) -> pb.SetRoleResponse:
        accounts.set_role(self.site, caller, request.name, request.role)
        return pb.SetRoleResponse()

    @unary
    def IssueToken(self, request: pb.IssueTokenRequest, caller: Caller) -> pb.IssueTokenResponse:
        name, token = accounts.issue_token(self.site, caller, request.name, request.rotate)
        return pb.IssueTokenResponse(name=name, token=token)

    @unary
    def RevokeTokens(self, request: pb.RevokeTokensRequest, caller: Caller) -> pb.RevokeTokensResponse:
        return pb.RevokeTokensResponse(revoked=accounts.revoke_tokens(self.site, caller, request.name))

    @unary
    def ImportRoster(self, request: pb.ImportRosterRequest, caller: Caller) -> pb.ImportRosterResponse:
        arguments = (request.file, request.filename, request.course, request.rotate, request.dry_run)
        people = enrolment.import_roster(self.site, caller, *arguments, dict(request.columns), request.encoding)
        return pb.ImportRosterResponse(people=(pb.ImportRosterResponse.Person(**vars(person)) for person in people))

    @unary
    def CreateLadder(self, request: pb.CreateLadderRequest, caller: Caller) -> pb.CreateLadderResponse:
        status = ladders.create_ladder(
            self.site, caller, request.name, messages.settings_changes(request.settings), request.course
        )
        return pb.CreateLadderResponse(ladder=messages.ladder(status, self.site.now()))

    @unary
    def EditLadder(self, request: pb.EditLadderRequest, caller: Caller) -> pb.EditLadderResponse:
        status = ladders.edit_ladder(self.site, caller, request.ladder, messages.settings_changes(request.settings))
        return pb.EditLadderResponse(ladder=messages.ladder(status, self.site.now()))

    @unary
    def ListLadders(self, request: pb.ListLaddersRequest, caller: Caller) -> pb.ListLaddersResponse:
        every = ladders.list_ladders(self.site, caller)
        return pb.ListLaddersResponse(ladders=(messages.ladder(status, self.site.now()) for status in every))

    @unary
    def GetLadder(self, request: pb.GetLadderRequest, caller: Caller) -> pb.GetLadderResponse:
        status = ladders.get_ladder(self.site, caller, request.ladder)
        response = pb.GetLadderResponse(ladder=messages.ladder(status, self.site.now()))
        if status.next_runs:
            plan = rounds.forecast_next(self.site, status.ladder)
            response.estimate = "" if plan.waiting else f"{words.count(plan.total, 'match')}, {plan.estimate}"
        return response

    @unary
    def PauseLadder(self, request: pb.PauseLadderRequest, caller: Caller) -> pb.PauseLadderResponse:
        status = ladders.pause_ladder(self.site, caller, request.ladder, request.paused)
        return pb.PauseLadderResponse(ladder=messages.ladder(status, self.site.now()))

    async def RunLadder(self, request: pb.RunLadderRequest, context: Context) -> AsyncIterator[pb.RunLadderResponse]:
        async with refusals(context):
            arguments = (request.ladder, request.matches, request.dry_run)
            plan = await asyncio.to_thread(rounds.start_round, self.site, await self.caller(context), *arguments)
            yield pb.RunLadderResponse(progress=messages.progress(plan))
            if not request.dry_run:
                async for progress in self._follow(plan):
                    yield pb.RunLadderResponse(progress=progress)

    @unary
    def StopRound(self, request: pb.StopRoundRequest, caller: Caller) -> pb.StopRoundResponse:
        return pb.StopRoundResponse(rounds=rounds.stop_rounds(self.site, caller, request.ladder, request.round))

    @unary
    def GetLeaderboard(self, request: pb.GetLeaderboardRequest, caller: Caller) -> pb.GetLeaderboardResponse:
        ladder, board = results.leaderboard(self.site, caller, request.ladder, request.season, request.before_final)
        season = messages.season(ladder, board.season, self.site.now())
        standings, states = map(messages.standing, board.standings), results.states(self.site, board.season)
        return pb.GetLeaderboardResponse(standings=standings, season=season, rating=board.rating, states=states)

    async def ListMatches(
        self, request: pb.ListMatchesRequest, context: Context
    ) -> AsyncIterator[pb.ListMatchesResponse]:
        async with refusals(context):
            caller = await self.caller(context)
            pages = results.list_records(self.site, caller, request.ladder, request.season, request.bot, request.last)
            while page := await asyncio.to_thread(next, pages, None):
                for frame in _frames(page):
                    yield pb.ListMatchesResponse(records=frame)

    @unary
    def GetMatch(self, request: pb.GetMatchRequest, caller: Caller) -> pb.GetMatchResponse:
        record, status = results.get_match(self.site, caller, request.id)
        return pb.GetMatchResponse(record=record, status=status)

    @unary
    def GetBotResults(self, request: pb.GetBotResultsRequest, caller: Caller) -> pb.GetBotResultsResponse:
        _, board = results.leaderboard(self.site, caller, request.ladder, request.season, request.before_final)
        bot = find_bot(self.site, caller, request.bot)
        response = pb.GetBotResultsResponse(state=results.states(self.site, board.season).get(bot.full_name, ""))
        for row in results.rating_history(self.site, board.season.id, bot.id):
            numbers = {
                name: getattr(row, name) for name in ("version", "matches", "rank", "elo", "low", "high", *SCORE_FIELDS)
            }
            response.history.add(**numbers, at=messages.time_text(row.at), running_elo=row.running)
        for own in (standing for standing in board.standings if standing.version.bot_id == bot.id):
            for other, result in results.head_to_head(board, own.version.id):
                response.head_to_head.add(opponent=other.version.bot, **asdict(result))
        return response

    @unary
    def ListEntries(self, request: pb.ListEntriesRequest, caller: Caller) -> pb.ListEntriesResponse:
        response = pb.ListEntriesResponse()
        for entry in entries.list_entries(self.site, caller, request.ladder):
            version = entry.version
            response.entries.add(**vars(entry) | {"bot": version.bot, "version": version.number, "kind": version.kind})
        return response

    @unary
    def ChangeEntry(self, request: pb.ChangeEntryRequest, caller: Caller) -> pb.ChangeEntryResponse:
        bot = entries.change_entry(self.site, caller, request.ladder, request.bot, request.change)
        return pb.ChangeEntryResponse(bot=bot)

    @unary
    def ListSeasons(self, request: pb.ListSeasonsRequest, caller: Caller) -> pb.ListSeasonsResponse:
        return pb.ListSeasonsResponse(
            seasons=map(self._season, seasons.list_seasons(self.site, caller, request.ladder))
        )

    @unary
    def StartSeason(self, request: pb.StartSeasonRequest, caller: Caller) -> pb.StartSeasonResponse:
        arguments = (request.ladder, request.name, request.starts_at, request.deadline, request.late_until)
        return pb.StartSeasonResponse(season=self._season(seasons.start_season(self.site, caller, *arguments)))

    @unary
    def EditSeason(self, request: pb.EditSeasonRequest, caller: Caller) -> pb.EditSeasonResponse:
        arguments = (request.ladder, request.name, request.starts_at, request.deadline, request.late_until)
        return pb.EditSeasonResponse(season=self._season(seasons.edit_season(self.site, caller, *arguments)))

    @unary
    def ExtendDeadline(self, request: pb.ExtendDeadlineRequest, caller: Caller) -> pb.ExtendDeadlineResponse:
        arguments = (request.ladder, request.owner, request.deadline)
        return pb.ExtendDeadlineResponse(season=self._season(seasons.extend_deadline(self.site, caller, *arguments)))

    @unary
    def CloseSeason(self, request: pb.CloseSeasonRequest, caller: Caller) -> pb.CloseSeasonResponse:
        return pb.CloseSeasonResponse(season=self._season(seasons.close(self.site, caller, request.ladder)))

    async def RunFinal(self, request: pb.RunFinalRequest, context: Context) -> AsyncIterator[pb.RunFinalResponse]:
        async with refusals(context):
            arguments = (request.ladder, request.max_matches, request.early, request.dry_run)
            plan, finalists = await asyncio.to_thread(
                seasons.start_final, self.site, await self.caller(context), *arguments
            )
            first = pb.RunFinalResponse(progress=messages.progress(plan))
            for version in finalists:
                absent = version.kind == "connected" and version.bot not in self.site.dispatcher.availability.online
                first.finalists.add(bot=version.bot, version=version.number, archive=version.archive, absent=absent)
            yield first
            if not request.dry_run:
                async for progress in self._follow(plan):
                    yield pb.RunFinalResponse(progress=progress)

    @unary
    def GetGrades(self, request: pb.GetGradesRequest, caller: Caller) -> pb.GetGradesResponse:
        book = grades.gradebook(self.site, caller, request.ladder, request.season)
        season = messages.season(book.ladder, book.board.season, self.site.now())
        response = pb.GetGradesResponse(house=book.house, season=season, rating=book.board.rating)
        for grade in book.grades:
            about = {name: getattr(grade, name) for name in ("name", "id", "email", "team", "owner", "against")}
            response.grades.add(**about, standing=messages.standing(grade.standing) if grade.standing else None)
        return response

    @unary
    def GetGradeFile(self, request: pb.GetGradeFileRequest, caller: Caller) -> pb.GetGradeFileResponse:
        caller.require_somewhere("staff")  # Checked first, to spare the work of reading the file.
        rubric = read_rubric(request.rubric) if request.rubric else None
        file = grade_file(self.site, caller, request.ladder, request.season, rubric, request.format, request.assignment)
        rows = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in file.rows)
        return pb.GetGradeFileResponse(header=file.header, rows=rows, notes=file.notes)

    @unary
    def SetRubric(self, request: pb.SetRubricRequest, caller: Caller) -> pb.SetRubricResponse:
        caller.require_somewhere("admin")
        grades.set_rubric(self.site, caller, request.ladder, None if request.remove else read_rubric(request.file))
        return pb.SetRubricResponse()

    @unary
    def GetMarks(self, request: pb.GetMarksRequest, caller: Caller) -> pb.GetMarksResponse:
        if not (own := grades.own_marks(self.site, caller, request.ladder, request.season)):
            raise NotFoundError("This ladder has no rubric. Its organiser gives it one with: madang rubric set")
        return pb.GetMarksResponse(
            bot=own.bot,
            points=own.marks.points,
            possible=own.marks.possible,
            lines=(pb.GetMarksResponse.Line(**vars(line)) for line in own.marks.lines),
            season=messages.season(own.ladder, own.season, self.site.now()),
        )

    @unary
    def VoidMatch(self, request: pb.VoidMatchRequest, caller: Caller) -> pb.VoidMatchResponse:
        rulings.void_match(self.site, caller, request.id, request.reason, request.undo)
        return pb.VoidMatchResponse()

    @unary
    def Disqualify(self, request: pb.DisqualifyRequest, caller: Caller) -> pb.DisqualifyResponse:
        rulings.disqualify(self.site, caller, request.ladder, request.bot, request.reason, request.undo, request.season)
        return pb.DisqualifyResponse()

    @unary
    def ListSetAside(self, request: pb.ListSetAsideRequest, caller: Caller) -> pb.ListSetAsideResponse:
        aside = rulings.list_set_aside(self.site, caller)
        return pb.ListSetAsideResponse(matches=(pb.ListSetAsideResponse.Match(**vars(match)) for match in aside))

    @unary
    def ResolveSetAside(self, request: pb.ResolveSetAsideRequest, caller: Caller) -> pb.ResolveSetAsideResponse:
        resolved = rulings.resolve_set_aside(self.site, caller, request.ids, request.drop)
        return pb.ResolveSetAsideResponse(resolved=resolved)

    @unary
    def ListAdminLog(self, request: pb.ListAdminLogRequest, caller: Caller) -> pb.ListAdminLogResponse:
        response = pb.ListAdminLogResponse()
        for row in rulings.read_log(self.site, caller, request.last or 100):
            response.actions.add(at=messages.time_text(row.at), by=row.by, action=row.action, details=row.details)
        return response

    def _season(self, status: seasons.SeasonStatus) -> pb.Season:
        return messages.season_status(status, self.site.now())

    async def _follow(self, progress: RoundProgress) -> AsyncIterator[pb.RoundProgress]:
        """Reports a few times a second while matches are stored, and now and then while none are."""
        while not progress.finished:
            stepped = self.site.live.next_step()
            try:
                progress = await asyncio.to_thread(rounds.round_progress, self.site, progress.id)
            except DatabaseError as error:
                progress = replace(progress, waiting=str(error), estimate="")
            yield messages.progress(progress)
            if not progress.finished:
                await asyncio.sleep(_REPORT_SECONDS / (4 if progress.total - progress.played < 50 else 1))
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT_SECONDS):
                        await stepped.wait()


def _frames(records: list[bytes]) -> list[list[bytes]]:
    """Groups of about 1 MiB, since clients take 4 by default."""
    frames: list[list[bytes]] = [[]]
    size = 0
    for record in records:
        size += len(record)
        if size > 1 << 20 and frames[-1]:
            frames.append([])
            size = len(record)
        frames[-1].append(record)
    return frames
