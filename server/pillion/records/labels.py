"""The names that people see for types, fields, choices and the parts of a review."""

from pillion.core.language import tr
from pillion.records.kinds import FILED_ON


def of_types() -> dict[str, tuple[str, str]]:
    """One and many, in the order of everyday use."""
    return {
        "task": (tr("Task"), tr("Tasks")),
        "daily_log": (tr("Diary entry"), tr("Diary")),
        "experience": (tr("Experience"), tr("Experiences")),
        "idea": (tr("Idea"), tr("Ideas")),
        "project": (tr("Project"), tr("Projects")),
        "project_log": (tr("Project log"), tr("Project logs")),
        "blog_post": (tr("Blog post"), tr("Blog posts")),
        "website": (tr("Website"), tr("Websites")),
    }


def of_fields() -> dict[str, str]:
    return {
        "title": tr("Title"),
        "name": tr("Name"),
        "summary": tr("Summary"),
        "category": tr("Category"),
        "action": tr("What you did"),
        "rating": tr("Rating, 0 to 10"),
        "note": tr("Note"),
        "tags": tr("Tags"),
        "description": tr("Description"),
        "status": tr("Status"),
        "priority": tr("Priority"),
        "dueAt": tr("Due"),
        "websiteId": tr("Website"),
        "domain": tr("Domain"),
        "repo": tr("Repository"),
        "hosting": tr("Hosting"),
        **dict.fromkeys(("content", "rawText"), tr("Content")),
        **dict.fromkeys(("projectId", "relatedProjectId"), tr("Project")),
        **dict.fromkeys(("date", "occurredOn"), tr("Date")),
        FILED_ON: tr("Added on"),
    }


def of_choices() -> dict[str, str]:
    return {
        "TODO": tr("To do"),
        "DOING": tr("Doing"),
        "DONE": tr("Done"),
        "CANCELLED": tr("Cancelled"),
        "LOW": tr("Low"),
        "MEDIUM": tr("Medium"),
        "HIGH": tr("High"),
        "ACTIVE": tr("Active"),
        "PAUSED": tr("Paused"),
        "COMPLETED": tr("Completed"),
        "WIP": tr("In progress"),
        "BLOCKED": tr("Blocked"),
        "IDEA": tr("Idea"),
        "OUTLINE": tr("Outline"),
        "DRAFT": tr("Draft"),
        "REVIEW": tr("In review"),
        "PUBLISHED": tr("Published"),
    }


def of_sections(*, is_past: bool) -> dict[str, str]:
    return {
        "tasksDone": tr("Tasks done"),
        "tasksOverdue": tr("Overdue by the end") if is_past else tr("Overdue"),
        "tasksDue": tr("Coming due"),
        "tasksOpen": tr("Open tasks"),
        "tasksOpenThen": tr("Still open at the end"),
        "experiences": tr("Experiences"),
        "projectLogs": tr("Project logs"),
        "dailyLogs": tr("Diary"),
        "blogPosts": tr("New posts"),
        "ideas": tr("New ideas"),
        "websites": tr("Websites with open tasks"),
    }
