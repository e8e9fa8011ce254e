"""Cups, their entries and their matches."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "cups",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("season_id", sa.Integer(), nullable=False),
        sa.Column("lineups", sa.Text(), nullable=False),
        sa.Column("double", sa.Boolean(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("matches", sa.Integer(), nullable=False),
        sa.Column("filler_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revealed", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cups"),
        sa.ForeignKeyConstraint(["season_id"], ["seasons.id"], name="fk_cups_season_id"),
        sa.ForeignKeyConstraint(["filler_id"], ["versions.id"], name="fk_cups_filler_id"),
        sa.UniqueConstraint("key", name="uq_cups_key"),
    )
    op.create_table(
        "cup_entries",
        sa.Column("cup_id", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("out_from", sa.Integer()),
        sa.PrimaryKeyConstraint("cup_id", "seed", name="pk_cup_entries"),
        sa.ForeignKeyConstraint(["cup_id"], ["cups.id"], name="fk_cup_entries_cup_id"),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name="fk_cup_entries_version_id"),
    )
    op.create_table(
        "cup_matches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("cup_id", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("table_number", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("seeds", sa.LargeBinary(), nullable=False),
        sa.Column("ranks", sa.LargeBinary()),
        sa.Column("seconds", sa.Double()),
        sa.Column("outcome", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_cup_matches"),
        sa.ForeignKeyConstraint(["cup_id"], ["cups.id"], name="fk_cup_matches_cup_id"),
    )
    op.create_index("ix_cup_matches_cup_id", "cup_matches", ["cup_id"])
    op.create_table(
        "voided_cup_matches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_voided_cup_matches"),
    )
